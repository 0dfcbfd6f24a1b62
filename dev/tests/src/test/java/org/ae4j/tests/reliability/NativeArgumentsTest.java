package org.ae4j.tests.reliability;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An argument that is left out is whatever its register holds. Linux may ignore it, but gVisor and qemu-user do not. */
class NativeArgumentsTest {
    /**
     * The functions that take no argument, one, two and so on, by their manual pages. A variadic function counts with
     * its longest form. {@code syscall} is absent, since its count depends on the call.
     */
    private static final List<String> FUNCTIONS = List.of(
            "kqueue port_create",
            "close epoll_create1 isatty pipe strerror",
            "eventfd eventfd_write fstat listen memfd_create pipe2 shutdown timerfd_create",
            "accept bind connect fcntl getpeereid getpeername getsockname ioctl open poll port_dissociate read sendmsg"
                    + " socket write writev",
            "accept4 epoll_ctl epoll_wait pread sendfile sendmmsg socketpair timerfd_settime",
            "getgrgid_r getpwuid_r getsockopt port_associate port_getn recvmmsg select setsockopt",
            "kevent recvfrom sendto splice");

    @Test
    void everyBindingPassesEveryArgument() {
        List<JavaClass> bindings = new ClassFileImporter()
                .importPackages("org.ae4j").stream()
                        .filter(type -> type.isInterface() && type.getName().matches(".*\\.Lib[A-Z].*"))
                        .toList();
        assertTrue(bindings.size() >= 6, bindings::toString);
        for (JavaClass binding : bindings) {
            for (JavaMethod function : binding.getMethods()) {
                assertEquals(
                        arguments(function.getName()), function.getParameters().size(), function.getFullName());
            }
        }
    }

    private static int arguments(String function) {
        return IntStream.range(0, FUNCTIONS.size())
                .filter(count -> List.of(FUNCTIONS.get(count).split(" ", 0)).contains(function))
                .findFirst()
                .orElseThrow(() -> new AssertionError("look up " + function + " in its manual page, and list it"));
    }
}
