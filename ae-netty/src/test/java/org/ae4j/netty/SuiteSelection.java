package org.ae4j.netty;

import static org.junit.jupiter.api.extension.ConditionEvaluationResult.disabled;
import static org.junit.jupiter.api.extension.ConditionEvaluationResult.enabled;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Leaves out those of Netty's tests that do not apply, and without {@code -Dnetty.suite=all} the slow ones.
 *
 * <p>Some others do not run either. {@code testSslRenegotiationRejected} and the TLS tests' cases for OpenSSL need
 * Netty's native engine. {@code SocketSslLargeCertificateTest} always uses Netty's NIO transport. The {@code Datagram*}
 * tests need a datagram channel. Netty itself has disabled {@code testSuspendAndResumeAccept} and {@code
 * testWriteAfterShutdownOutputNoWritabilityChange}.
 */
final class SuiteSelection implements ExecutionCondition {
    private static final String FOREIGN_PORT = "it dials port 4, which no test owns; ChannelTest has a refused connect";
    private static final String BLOCKS =
            "it blocks the loop until the peer has seen a call that takes effect after the callback";
    private static final Map<String, String> INAPPLICABLE = Map.of(
            "testConnectRefused", FOREIGN_PORT,
            "testConnectRefusedHalfClosure", FOREIGN_PORT,
            "testAutoCloseFalseDoesShutdownOutput", BLOCKS,
            "readAllPendingOnEOFBeforeConnectComplete", BLOCKS);

    /** Classes and methods. Most of them sleep, or move megabytes while every access to a buffer is recorded. */
    private static final Set<String> SLOW = Set.of(
            "ChannelEOF",
            "ConditionalWritability",
            "ReuseFd",
            "SpdyEcho",
            "testSimpleEchoWithVoidPromise",
            "testCustomFileRegion",
            "testGatheringWriteNotAutoRead",
            "testGatheringWriteWithCompositeNotAutoRead",
            "ConnectionAttempt",
            "ExceptionHandling",
            "FixedLengthEcho",
            "ObjectEcho",
            "ReadPending",
            "SslEcho",
            "SslGreeting",
            "SslSessionReuse",
            "StartTls",
            "StringEcho",
            "TrafficShapingHandler",
            "readMustBePendingUntilChannelIsActive",
            "testAllDataReadAfterHalfClosure",
            "testAllDataReadClosure",
            "testAutoReadOffNoDataReadUntilReadCalled",
            "testFileRegionNotAutoRead",
            "testFileRegionVoidPromise",
            "testFileRegionVoidPromiseNotAutoRead",
            "testGatheringWriteBig",
            "testSimpleEchoWithAdditionalExecutorNotAutoRead",
            "testSimpleEchoWithAdditionalExecutorAndVoidPromise",
            "testSimpleEchoWithVoidPromiseNotAutoRead");

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        String name = context.getTestMethod()
                .map(Method::getName)
                .orElseGet(() -> context.getRequiredTestClass().getSimpleName());
        if (INAPPLICABLE.containsKey(name)) {
            return disabled(INAPPLICABLE.get(name));
        }
        if (name.contains("FastOpen")) {
            return disabled("TCP Fast Open is not supported, and its options are refused by name");
        }
        if (name.equals("testSslSessionTrustManagerResumption")
                && context.getDisplayName().startsWith("2:")) {
            return disabled("this case needs Netty's OpenSSL engine");
        }
        return SLOW.contains(name) && !"all".equals(System.getProperty("netty.suite"))
                ? disabled("it is slow: run it with -Dnetty.suite=all")
                : enabled("it applies");
    }
}
