package org.ae4j.posix.faults;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** Picks the calls that fail in one run of a scenario: the nth of one function, and perhaps some after it. */
public final class Strikes {
    private final List<String> struck = new ArrayList<>();
    private final List<String> functions;
    private final String function;
    private final int nth;
    private final int burst;
    private int calls;

    public interface Scenario {
        void run(Strikes strikes) throws Throwable;
    }

    public interface Interceptor {
        Object intercept(Call call) throws Throwable;
    }

    /** A call that has not been made yet. */
    public record Call(Object target, Method method, List<Object> arguments) {
        public String name() {
            return method.getName();
        }

        public Object proceed() throws Throwable {
            try {
                return method.invoke(target, arguments.toArray());
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }

    private Strikes(List<String> functions, String function, int nth, int burst) {
        this.functions = functions;
        this.function = function;
        this.nth = nth;
        this.burst = burst;
    }

    /**
     * Runs the scenario once with no failure, and then for every function that it calls and every n that it reaches.
     * No run may leak. A burst of more than one also fails the calls that clean up or try again.
     *
     * @return the functions
     */
    public static Set<String> sweep(int burst, Scenario scenario) {
        List<String> functions = new ArrayList<>();
        Leaks leaks = new Leaks();
        new Strikes(functions, "nothing", 1, burst).run(scenario, leaks);
        for (int i = 0; i < functions.size(); i++) {
            for (int n = 1; new Strikes(functions, functions.get(i), n, burst).run(scenario, leaks); n++) {}
        }
        return Set.copyOf(functions);
    }

    public static <T> T intercept(Class<T> type, T target, Interceptor interceptor) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> interceptor.intercept(
                        new Call(target, method, Arrays.asList(arguments == null ? new Object[0] : arguments)))));
    }

    /** Counts the call, and says whether it is to fail. */
    public boolean hits(Call call) {
        if (!functions.contains(call.name())) {
            functions.add(call.name());
        }
        boolean hit = struck.isEmpty() ? call.name().equals(function) && ++calls == nth : struck.size() < burst;
        if (hit) {
            struck.add(call.name());
        }
        return hit;
    }

    /** How many calls have failed so far. */
    public int count() {
        return struck.size();
    }

    /** Returns whether the nth call was reached. */
    private boolean run(Scenario scenario, Leaks leaks) {
        try {
            scenario.run(this);
            leaks.assertNone();
        } catch (Throwable e) {
            throw new AssertionError("from call " + nth + " of " + function + ", failing " + struck + ": " + e, e);
        }
        return !struck.isEmpty();
    }
}
