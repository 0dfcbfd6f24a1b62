package org.ae4j.posix;

import static org.objectweb.asm.Opcodes.ACC_ABSTRACT;
import static org.objectweb.asm.Opcodes.ACC_INTERFACE;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.V17;

import java.lang.reflect.Method;
import jnr.ffi.provider.jffi.NoX86;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;

/**
 * On x86-64, jnr-ffi's call stubs pass their own return address as a function's sixth argument (jnr/jnr-ffi#181).
 * {@link NoX86} on an interface selects jffi's plain JNI calls instead, which allocate nothing either. It would turn off
 * aarch64's stubs too, so it goes on a subinterface that is made only where it is needed.
 */
final class SixthArgument extends ClassLoader {
    private SixthArgument(ClassLoader parent) {
        super(parent);
    }

    /** Returns the interface that jnr-ffi should bind in place of the given one. */
    static <T> Class<? extends T> protect(Class<T> type) {
        if (!Os.isArm()) {
            for (Method method : type.getMethods()) {
                if (method.getParameterCount() >= 6) {
                    return new SixthArgument(type.getClassLoader()).annotated(type);
                }
            }
        }
        return type;
    }

    private <T> Class<? extends T> annotated(Class<T> type) {
        String name = Type.getInternalName(type);
        ClassWriter writer = new ClassWriter(0);
        int access = ACC_PUBLIC | ACC_ABSTRACT | ACC_INTERFACE;
        writer.visit(V17, access, name + "$NoX86", null, "java/lang/Object", new String[] {name});
        writer.visitAnnotation(Type.getDescriptor(NoX86.class), true).visitEnd();
        byte[] bytes = writer.toByteArray();
        return defineClass(null, bytes, 0, bytes.length).asSubclass(type);
    }
}
