package org.ae4j.testkit.sim;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.ae4j.testkit.sim.Der.sequence;
import static org.ae4j.testkit.sim.Der.tagged;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.NamedParameterSpec;
import java.util.HexFormat;
import java.util.Random;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;

/**
 * A host's key and certificate, and TLS contexts whose every byte follows from the seed. Keys are Ed25519, whose
 * signatures take no random number and have one length. No session ticket is sent, since a ticket holds the real time.
 */
final class HostTls {
    private static final String ED25519 = "Ed25519";
    private static final String AUTHORITY = "ae4j simulation";
    private static final char[] NO_PASSWORD = {};
    /** The JDK sends no ticket for a session that lives longer than the seven days that TLS 1.3 allows. */
    private static final int TOO_LONG_FOR_A_TICKET = (int) DAYS.toSeconds(8);

    // The tags and the fixed parts of a certificate, from RFC 5280 and RFC 8410.
    private static final int INTEGER = 0x02, BIT_STRING = 0x03, OCTET_STRING = 0x04, UTC_TIME = 0x17, LATE_TIME = 0x18;
    private static final int DNS_NAME = 0x82, IP_ADDRESS = 0x87, EXTENSIONS = 0xA3;
    private static final byte[] VERSION_3 = HexFormat.of().parseHex("a003020102");
    private static final byte[] SIGNED_WITH_ED25519 = HexFormat.of().parseHex("300506032b6570");
    private static final byte[] SUBJECT_ALT_NAME = HexFormat.of().parseHex("0603551d11");
    private static final byte[] IS_AN_AUTHORITY = HexFormat.of().parseHex("300f0603551d130101ff040530030101ff");
    /** The JDK checks a certificate against the real date. */
    private static final byte[] ALWAYS_VALID = sequence(
            tagged(UTC_TIME, "700101000000Z".getBytes(US_ASCII)),
            tagged(LATE_TIME, "99991231235959Z".getBytes(US_ASCII)));

    /** It is no secret: only the contexts of simulated hosts trust it. */
    private static final KeyPair AUTHORITY_KEYS = keyPair(new SeededRandom(0));

    private static final Certificate AUTHORITY_CERTIFICATE = certify(AUTHORITY, AUTHORITY_KEYS, 1, IS_AN_AUTHORITY);

    private final Dice dice;
    private final KeyPair keys;
    private final Certificate certificate;

    HostTls(Machine machine) {
        dice = machine.dice("tls");
        keys = keyPair(new SeededRandom(dice.anyLong()));
        byte[] address = machine.address().getAddress();
        byte[] names = sequence(tagged(DNS_NAME, machine.name().getBytes(US_ASCII)), tagged(IP_ADDRESS, address));
        certificate = certify(
                machine.name(),
                keys,
                ByteBuffer.wrap(address).getInt(),
                sequence(SUBJECT_ALT_NAME, tagged(OCTET_STRING, names)));
    }

    /** A context with no sessions, as a program that has just started has. */
    SSLContext newContext() {
        try {
            // PKCS #12 would spend tens of milliseconds on protecting the key.
            KeyStore own = KeyStore.getInstance("JKS"), trusted = KeyStore.getInstance("JKS");
            own.load(null, null);
            own.setKeyEntry("host", keys.getPrivate(), NO_PASSWORD, new Certificate[] {certificate});
            trusted.load(null, null);
            trusted.setCertificateEntry("authority", AUTHORITY_CERTIFICATE);
            KeyManagerFactory keyManagers = KeyManagerFactory.getInstance("SunX509");
            keyManagers.init(own, NO_PASSWORD);
            TrustManagerFactory trustManagers = TrustManagerFactory.getInstance("PKIX");
            trustManagers.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS", "SunJSSE");
            context.init(
                    keyManagers.getKeyManagers(), trustManagers.getTrustManagers(), new SeededRandom(dice.anyLong()));
            context.getServerSessionContext().setSessionTimeout(TOO_LONG_FOR_A_TICKET);
            return context;
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("cannot make a simulated host's TLS context: " + e, e);
        }
    }

    private static KeyPair keyPair(SecureRandom random) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(ED25519);
            generator.initialize(NamedParameterSpec.ED25519, random);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot make a simulated host's key: " + e, e);
        }
    }

    private static Certificate certify(String name, KeyPair subject, int serial, byte[] extension) {
        byte[] claims = sequence(
                VERSION_3,
                tagged(INTEGER, BigInteger.valueOf(serial).toByteArray()),
                SIGNED_WITH_ED25519,
                new X500Principal("CN=" + AUTHORITY).getEncoded(),
                ALWAYS_VALID,
                new X500Principal("CN=" + name).getEncoded(),
                subject.getPublic().getEncoded(),
                tagged(EXTENSIONS, sequence(extension)));
        try {
            Signature signature = Signature.getInstance(ED25519);
            signature.initSign(AUTHORITY_KEYS.getPrivate());
            signature.update(claims);
            byte[] signed = sequence(claims, SIGNED_WITH_ED25519, tagged(BIT_STRING, new byte[1], signature.sign()));
            return CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(signed));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot make a certificate for " + name + ": " + e, e);
        }
    }

    /** It is not secure at all, so that a seed can repeat it. */
    private static final class SeededRandom extends SecureRandom {
        private static final long serialVersionUID = 1;

        private final Random random;

        SeededRandom(long seed) {
            random = new Random(seed);
        }

        @Override
        public void nextBytes(byte[] bytes) {
            random.nextBytes(bytes);
        }
    }
}
