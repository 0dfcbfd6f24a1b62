package org.ae4j.testkit;

import java.util.Set;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.rules.AddressRules;
import org.ae4j.testkit.rules.AdoptionRules;
import org.ae4j.testkit.rules.AwaitRules;
import org.ae4j.testkit.rules.BulkRules;
import org.ae4j.testkit.rules.CloseRules;
import org.ae4j.testkit.rules.CountRules;
import org.ae4j.testkit.rules.DatagramRules;
import org.ae4j.testkit.rules.DeliveryRules;
import org.ae4j.testkit.rules.DispatchRules;
import org.ae4j.testkit.rules.ErrorRules;
import org.ae4j.testkit.rules.FailureRules;
import org.ae4j.testkit.rules.FileRules;
import org.ae4j.testkit.rules.ForeignDescriptorRules;
import org.ae4j.testkit.rules.LatenessRules;
import org.ae4j.testkit.rules.LibraryRules;
import org.ae4j.testkit.rules.ModelRules;
import org.ae4j.testkit.rules.MulticastRules;
import org.ae4j.testkit.rules.OptionRules;
import org.ae4j.testkit.rules.PassRules;
import org.ae4j.testkit.rules.PollerRules;
import org.ae4j.testkit.rules.QueueRules;
import org.ae4j.testkit.rules.ReadinessRules;
import org.ae4j.testkit.rules.RegistrationRules;
import org.ae4j.testkit.rules.RunRules;
import org.ae4j.testkit.rules.SharingRules;
import org.ae4j.testkit.rules.StreamRules;
import org.ae4j.testkit.rules.StrictRules;
import org.ae4j.testkit.rules.ThreadRules;
import org.ae4j.testkit.rules.TimerFiringRules;
import org.ae4j.testkit.rules.TimerLifeRules;
import org.ae4j.testkit.rules.WaitRules;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Checks a backend against every rule of the contract, as a JUnit 5 suite. Extend it in your tests, and return your
 * backend:
 *
 * <pre>{@code
 * class MyConformanceTest extends AeBackendConformance {
 *     protected AeBackend backend() {
 *         return new MyBackend();
 *     }
 * }
 * }</pre>
 *
 * <p>Each test is named after the rule of {@code docs/contract.md} that it checks. A test waits up to ten seconds for
 * something that should happen, and fails if it has not ended after thirty. The JUnit configuration parameter or system
 * property {@code ae.testkit.patience} replaces the ten seconds, in milliseconds. The tests open sockets on loopback
 * only, and more than 2,200 descriptors at once.
 *
 * <p>Beside the rules there is a model test, of seeded random registrations, I/O, closes and passes, made from inside procs
 * too. The system property {@code ae.testkit.seed} is the first of its four seeds, by default 1. A failure prints its own.
 *
 * <p>Tests that send signals, find a file's descriptor, or look for inherited or leaked descriptors need Linux's {@code
 * /proc}, and those of virtual threads need JDK 21. Elsewhere they are skipped. A test of a wait's length repeats the wait
 * until one is on time, so that a busy machine does not fail it.
 *
 * <p>Tests that are mostly about the loop's own logic have the tag {@code loop}, and those that take up to a second have
 * the tag {@code slow}. Leave them out for a quicker run while you work on a backend.
 *
 * <p>The suite calls the methods of this class on threads of its own, one at a time.
 */
@ExtendWith(Setup.class)
@SuppressWarnings("exports") // Only JUnit needs the extension.
public abstract class AeBackendConformance {
    /** For subclasses. */
    protected AeBackendConformance() {}

    /** Returns the backend under test. It is asked for once in each test, which may open several loops on it. */
    protected abstract AeBackend backend();

    /** Returns what the backend lacks. A test that needs one of these is skipped, with that as its reason. */
    protected Set<Capability> unsupported() {
        return Set.of();
    }

    /**
     * Returns whether the backend implements every optional method of {@link org.ae4j.AeIo}. If so, an {@link
     * UnsupportedOperationException} from one of them fails its tests. By default it skips them. On Linux, {@code
     * unacknowledged} must then count, and {@code transfer} must pass bytes on by itself.
     */
    protected boolean implementsEveryMethod() {
        return false;
    }

    /**
     * Returns whether the backend is also tested against the strict rules, which are section R of the contract. By
     * default it is if it {@linkplain #implementsEveryMethod implements every method}. What depends on the system is tested
     * on Linux only.
     */
    protected boolean followsStrictRules() {
        return implementsEveryMethod();
    }

    @Nested
    final class PollerTests extends PollerRules {}

    @Nested
    final class LatenessTests extends LatenessRules {}

    @Nested
    final class RegistrationTests extends RegistrationRules {}

    @Nested
    @Tag("loop")
    final class DispatchTests extends DispatchRules {}

    @Nested
    final class ReadinessTests extends ReadinessRules {}

    @Nested
    final class ForeignDescriptorTests extends ForeignDescriptorRules {}

    @Nested
    @Tag("loop")
    final class TimerFiringTests extends TimerFiringRules {}

    @Nested
    @Tag("loop")
    final class TimerLifeTests extends TimerLifeRules {}

    @Nested
    @Tag("loop")
    final class PassTests extends PassRules {}

    @Nested
    @Tag("loop")
    final class LibraryTests extends LibraryRules {}

    @Nested
    final class WaitTests extends WaitRules {}

    @Nested
    @Tag("loop")
    final class RunTests extends RunRules {}

    @Nested
    @Tag("loop")
    final class ErrorTests extends ErrorRules {}

    @Nested
    final class CloseTests extends CloseRules {}

    @Nested
    @Tag("loop")
    final class ThreadTests extends ThreadRules {}

    @Nested
    final class StreamTests extends StreamRules {}

    @Nested
    final class FailureTests extends FailureRules {}

    @Nested
    final class DeliveryTests extends DeliveryRules {}

    @Nested
    final class AddressTests extends AddressRules {}

    @Nested
    final class OptionTests extends OptionRules {}

    @Nested
    final class BulkTests extends BulkRules {}

    @Nested
    final class FileTests extends FileRules {}

    @Nested
    final class AwaitTests extends AwaitRules {}

    @Nested
    final class DatagramTests extends DatagramRules {}

    @Nested
    final class MulticastTests extends MulticastRules {}

    @Nested
    final class AdoptionTests extends AdoptionRules {}

    @Nested
    final class SharingTests extends SharingRules {}

    @Nested
    final class QueueTests extends QueueRules {}

    @Nested
    final class CountTests extends CountRules {}

    @Nested
    final class StrictTests extends StrictRules {}

    @Nested
    @Tag("slow")
    final class ModelTests extends ModelRules {}
}
