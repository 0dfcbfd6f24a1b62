package org.ae4j.net.tls;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A key and its certificate. Each is made once for a run of the tests. */
public record Identity(PrivateKey key, X509Certificate certificate) {
    private static final Duration DAY = Duration.ofDays(1);

    public static final Identity AUTHORITY = issue("authority", null, DAY);
    /** It is also for the address 127.0.0.1. */
    public static final Identity LOCALHOST = issue("localhost", AUTHORITY, DAY);

    public static final Identity OTHER = issue("other.test", AUTHORITY, DAY);
    public static final Identity EXPIRED = issue("localhost", AUTHORITY, DAY.negated());
    /** Its issuer has the authority's name and another key, so that a client which is asked for one offers it. */
    public static final Identity FORGED = issue("localhost", issue("authority", null, DAY), DAY);

    /** The certificate and then the key, as {@code openssl} reads them. */
    public String pem() throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(certificate);
            writer.writeObject(new JcaPKCS8Generator(key, null));
        }
        return text.toString();
    }

    /** A new one from the authority, with an EC or RSA key. */
    public static Identity of(String name, String algorithm) {
        return issue(name, algorithm, AUTHORITY, DAY);
    }

    private static Identity issue(String name, Identity issuer, Duration life) {
        return issue(name, "EC", issuer, life);
    }

    private static Identity issue(String name, String algorithm, Identity issuer, Duration life) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(algorithm.equals("EC") ? 256 : 2048);
            KeyPair pair = generator.generateKeyPair();
            Instant now = Instant.now();
            var builder = new JcaX509v3CertificateBuilder(
                    new X500Name("CN=authority"),
                    BigInteger.valueOf(System.nanoTime()).abs(),
                    Date.from(now.minus(DAY.multipliedBy(2))),
                    Date.from(now.plus(life)),
                    new X500Name("CN=" + name),
                    pair.getPublic());
            if (issuer == null) {
                builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(true));
            } else {
                GeneralName[] names = {
                    new GeneralName(GeneralName.dNSName, name),
                    new GeneralName(GeneralName.iPAddress, name.equals("localhost") ? "127.0.0.1" : "127.0.0.2")
                };
                builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names));
            }
            var signer = new JcaContentSignerBuilder("SHA256withECDSA")
                    .build(issuer == null ? pair.getPrivate() : issuer.key);
            return new Identity(
                    pair.getPrivate(), new JcaX509CertificateConverter().getCertificate(builder.build(signer)));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
    }
}
