package org.ae4j.netty;

import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLSession;

/** Gives the outcome of a connection's handshake, and refuses all else. The real engine stays with the connection. */
final class SessionEngine extends SSLEngine {
    private final SSLSession session;
    private final String protocol;

    SessionEngine(SSLSession session, String protocol) {
        super(session.getPeerHost(), session.getPeerPort());
        this.session = session;
        this.protocol = protocol;
    }

    private static UnsupportedOperationException refusal() {
        return new UnsupportedOperationException(
                "the connection does TLS itself: set it up with AeTls, and ask this engine only for its session");
    }

    @Override
    public SSLSession getSession() {
        return session;
    }

    @Override
    public String getApplicationProtocol() {
        return protocol;
    }

    @Override
    public HandshakeStatus getHandshakeStatus() {
        return HandshakeStatus.NOT_HANDSHAKING;
    }

    @Override
    public SSLEngineResult wrap(ByteBuffer[] from, int offset, int length, ByteBuffer to) {
        throw refusal();
    }

    @Override
    public SSLEngineResult unwrap(ByteBuffer from, ByteBuffer[] to, int offset, int length) {
        throw refusal();
    }

    @Override
    public Runnable getDelegatedTask() {
        throw refusal();
    }

    @Override
    public void closeInbound() {
        throw refusal();
    }

    @Override
    public boolean isInboundDone() {
        throw refusal();
    }

    @Override
    public void closeOutbound() {
        throw refusal();
    }

    @Override
    public boolean isOutboundDone() {
        throw refusal();
    }

    @Override
    public String[] getSupportedCipherSuites() {
        throw refusal();
    }

    @Override
    public String[] getEnabledCipherSuites() {
        throw refusal();
    }

    @Override
    public void setEnabledCipherSuites(String[] suites) {
        throw refusal();
    }

    @Override
    public String[] getSupportedProtocols() {
        throw refusal();
    }

    @Override
    public String[] getEnabledProtocols() {
        throw refusal();
    }

    @Override
    public void setEnabledProtocols(String[] protocols) {
        throw refusal();
    }

    @Override
    public void beginHandshake() {
        throw refusal();
    }

    @Override
    public void setUseClientMode(boolean on) {
        throw refusal();
    }

    @Override
    public boolean getUseClientMode() {
        throw refusal();
    }

    @Override
    public void setNeedClientAuth(boolean on) {
        throw refusal();
    }

    @Override
    public boolean getNeedClientAuth() {
        throw refusal();
    }

    @Override
    public void setWantClientAuth(boolean on) {
        throw refusal();
    }

    @Override
    public boolean getWantClientAuth() {
        throw refusal();
    }

    @Override
    public void setEnableSessionCreation(boolean on) {
        throw refusal();
    }

    @Override
    public boolean getEnableSessionCreation() {
        throw refusal();
    }
}
