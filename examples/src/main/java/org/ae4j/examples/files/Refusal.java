package org.ae4j.examples.files;

/** Thrown when a request is answered with an error status. That is routine, so there is no stack trace. */
final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    private final Status status;

    Refusal(Status status) {
        super(status.line(), null, false, false);
        this.status = status;
    }

    Status status() {
        return status;
    }
}
