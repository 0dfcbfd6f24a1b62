/**
 * The backend for illumos, on event ports.
 *
 * <p>Put the artifact on the class or module path, and {@link org.ae4j.Ae} finds the backend. A program names no class
 * of this package.
 */
package org.ae4j.evport;
