package org.ae4j.examples.resp;

import static org.ae4j.examples.resp.Keyspace.FOREVER;

import java.util.Locale;
import java.util.Map;

/** Runs requests against the keyspace. The replies and the error texts are those of Redis 7.0. */
final class Commands {
    private static final long EX = Request.word("EX"), PX = Request.word("PX"), GET = Request.word("GET");
    private static final long POST = Request.word("POST"), HOST = Request.word("Host:");
    private static final byte[] OUT_OF_MEMORY =
            Replies.line("-OOM command not allowed when used memory > 'maxmemory'.");

    /** The most of a client's text that an error quotes. */
    private static final int QUOTED = 128;
    /**
     * Redis refuses a time to live that overflows when added to the date. This server knows no date, so it leaves room
     * for one.
     */
    private static final long LONGEST_LIFE = Long.MAX_VALUE - (1L << 41);

    private final Request request;
    private final Replies replies;
    private final Keyspace keys;
    private final Status status;
    private final byte[] digits = new byte[Decimal.MAX_LENGTH];

    Commands(Request request, Replies replies, Keyspace keys, Status status) {
        this.request = request;
        this.replies = replies;
        this.keys = keys;
        this.status = status;
    }

    /** Runs the request in hand. Returns false if the connection is to close. */
    boolean run() {
        long name = request.word(0);
        Command command = Command.named(name);
        if (command == null) {
            // These begin an HTTP request: a web page may be trying to drive a local server.
            if (name == POST || name == HOST) {
                return false;
            }
            unknownCommand();
        } else if (!command.takes(request.count - 1)) {
            wrongArity(command.name().toLowerCase(Locale.ROOT));
        } else {
            try {
                run(command);
            } catch (NumberFormatException e) {
                replies.error("value is not an integer or out of range");
            }
            status.commands++;
        }
        return command != Command.QUIT;
    }

    private void run(Command command) {
        switch (command) {
            case GET -> get();
            case SET -> set();
            case INCR -> incr();
            case PING, ECHO -> echo();
            case DEL -> del();
            case EXPIRE -> expire();
            case TTL -> ttl();
            case DBSIZE -> replies.integer(keys.size());
            case INFO -> replies.bulk(status.info(request));
            case CONFIG -> config();
            case QUIT -> replies.add(Replies.OK);
        }
    }

    private void get() {
        Entry entry = keys.find(request, 1);
        if (entry == null) {
            replies.add(Replies.NIL);
        } else {
            replies.bulk(entry.bytes, entry.keyTo, entry.valueTo);
        }
    }

    private void set() {
        long millis = FOREVER;
        if (request.count > 3) {
            long unit = request.word(3);
            // An option may be repeated, and then the last counts.
            for (int i = 3; i < request.count; i += 2) {
                if ((unit != EX && unit != PX) || request.word(i) != unit || i + 1 == request.count) {
                    replies.error("syntax error");
                    return;
                }
            }
            long life = request.integer(request.count - 1);
            int scale = unit == EX ? 1000 : 1;
            if (life <= 0 || life > LONGEST_LIFE / scale) {
                replies.error("invalid expire time in 'set' command");
                return;
            }
            millis = life * scale;
        }
        Entry old = keys.find(request, 1);
        Entry entry = keys.put(request, old, request.bytes, request.from(2), request.to(2), millis != FOREVER);
        replies.add(entry != null && keys.expireAfter(entry, millis) ? Replies.OK : OUT_OF_MEMORY);
    }

    private void incr() {
        Entry old = keys.find(request, 1);
        long value = old == null ? 0 : Decimal.parse(old.bytes, old.keyTo, old.valueTo);
        if (value == Long.MAX_VALUE) {
            replies.error("increment or decrement would overflow");
        } else if (keys.put(request, old, digits, 0, Decimal.format(value + 1, digits, 0), false) == null) {
            replies.add(OUT_OF_MEMORY);
        } else {
            replies.integer(value + 1);
        }
    }

    private void echo() {
        if (request.count == 1) {
            replies.add(Replies.PONG);
        } else {
            replies.bulk(request.bytes, request.from(1), request.to(1));
        }
    }

    private void del() {
        int removed = 0;
        for (int i = 1; i < request.count; i++) {
            Entry entry = keys.find(request, i);
            if (entry != null) {
                keys.remove(entry);
                removed++;
            }
        }
        replies.integer(removed);
    }

    private void expire() {
        if (request.count > 3) {
            replies.error("Unsupported option " + request.text(3, QUOTED).replaceFirst("[\r\n]+\\z", ""));
            return;
        }
        long seconds = request.integer(2);
        if (seconds > LONGEST_LIFE / 1000 || seconds < Long.MIN_VALUE / 1000) {
            replies.error("invalid expire time in 'expire' command");
            return;
        }
        Entry entry = keys.find(request, 1);
        if (entry == null) {
            replies.integer(0);
        } else if (seconds <= 0) {
            keys.remove(entry);
            replies.integer(1);
        } else if (keys.expireAfter(entry, seconds * 1000)) {
            replies.integer(1);
        } else {
            replies.add(OUT_OF_MEMORY);
        }
    }

    private void ttl() {
        Entry entry = keys.find(request, 1);
        if (entry == null) {
            replies.integer(-2);
        } else {
            long millis = keys.millisToLive(entry);
            replies.integer(millis == FOREVER ? -1 : (millis + 500) / 1000);
        }
    }

    private void config() {
        if (request.word(1) != GET) {
            replies.error("unknown subcommand '" + request.text(1, QUOTED) + "'. Try CONFIG HELP.");
        } else if (request.count == 2) {
            wrongArity("config|get");
        } else {
            Map<String, String> settings = status.settings(request);
            replies.array(2 * settings.size());
            settings.forEach((name, value) -> {
                replies.bulk(name);
                replies.bulk(value);
            });
        }
    }

    private void wrongArity(String command) {
        replies.error("wrong number of arguments for '" + command + "' command");
    }

    private void unknownCommand() {
        StringBuilder arguments = new StringBuilder();
        for (int i = 1; i < request.count && arguments.length() < QUOTED; i++) {
            String argument = request.text(i, QUOTED - arguments.length());
            arguments.append('\'').append(argument).append("' ");
        }
        replies.error("unknown command '" + request.text(0, QUOTED) + "', with args beginning with: " + arguments);
    }
}
