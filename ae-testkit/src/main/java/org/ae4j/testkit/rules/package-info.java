/**
 * The tests behind {@link org.ae4j.testkit.AeBackendConformance}, each named after a rule of the contract. Every group
 * extends {@link org.ae4j.testkit.rules.Rules}, and the other classes are its helpers.
 */
package org.ae4j.testkit.rules;
