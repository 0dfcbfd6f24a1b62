package org.ae4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.pkcs.Pfx;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMException;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.X509TrustedCertificateBlock;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;

/**
 * Reads a server's certificates and key from PEM files. Any thread may call it.
 *
 * <p>The key is unencrypted, as {@code PRIVATE KEY} (PKCS#8, for RSA, EC or EdDSA), {@code RSA PRIVATE KEY} (PKCS#1) or
 * {@code EC PRIVATE KEY}. CRLF, a UTF-8 byte order mark, indentation, blocks that are glued together, and other text or
 * blocks are fine. DER and PKCS#12 are refused by name.
 */
public final class Pem {
    /** The key store never leaves memory, so its password guards nothing. */
    private static final char[] PASSWORD = "unused".toCharArray();

    private static final String CERTIFICATE = "(X509 |TRUSTED )?CERTIFICATE";
    private static final String KEY = "(RSA |DSA |EC |ENCRYPTED )?PRIVATE KEY";

    private Pem() {}

    /**
     * Reads what an {@code SSLContext} needs to act as this server. One file may hold both parts.
     *
     * @param certificates the server's own first, and then each one's issuer
     * @throws IOException if a file is unreadable or wrong. The message names the file and the fault
     */
    public static KeyManager[] keyManagers(Path certificates, Path key) throws IOException, GeneralSecurityException {
        X509Certificate[] chain = chain(certificates);
        PrivateKey privateKey = privateKey(key);
        if (!arePair(privateKey, chain[0].getPublicKey())) {
            throw new IOException("the key in " + key + " does not match the first certificate in " + certificates
                    + " (" + chain[0].getSubjectX500Principal() + ")");
        }
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try {
            store.setKeyEntry("server", privateKey, PASSWORD, chain);
        } catch (KeyStoreException e) {
            throw new IOException(
                    certificates + " is no chain: each certificate must come once, before its issuer's", e);
        }
        KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store, PASSWORD);
        return factory.getKeyManagers();
    }

    private static X509Certificate[] chain(Path file) throws IOException {
        List<X509Certificate> chain = new ArrayList<>();
        for (Object block : blocks(file, CERTIFICATE)) {
            Object untagged =
                    block instanceof X509TrustedCertificateBlock trusted ? trusted.getCertificateHolder() : block;
            if (untagged instanceof X509CertificateHolder certificate) {
                try {
                    chain.add(new JcaX509CertificateConverter().getCertificate(certificate));
                } catch (CertificateException e) {
                    throw new IOException("cannot use a certificate in " + file + ": " + e.getMessage(), e);
                }
            }
        }
        if (chain.isEmpty()) {
            throw new IOException(file + " holds no PEM certificate");
        }
        return chain.toArray(X509Certificate[]::new);
    }

    private static PrivateKey privateKey(Path file) throws IOException {
        for (Object block : blocks(file, KEY)) {
            if (block instanceof PEMEncryptedKeyPair || block instanceof PKCS8EncryptedPrivateKeyInfo) {
                throw new IOException("the key in " + file + " is encrypted; `openssl pkey` can decrypt it");
            }
            Object key = block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block;
            if (key instanceof PrivateKeyInfo info) {
                try {
                    return new JcaPEMKeyConverter().getPrivateKey(info);
                } catch (PEMException e) {
                    throw new IOException("cannot use the key in " + file + ": " + e.getMessage(), e);
                }
            }
        }
        throw new IOException(file + " holds no PEM private key");
    }

    /** The parser skips a block that does not start its line, and refuses kinds that it lacks. So it gets only ours. */
    private static List<Object> blocks(Path file, String label) throws IOException {
        String text = text(file);
        Matcher block = Pattern.compile(
                        "(-----BEGIN " + label + "-----)(?<body>(?s:.*?))(?<end>-----END " + label + "-----)")
                .matcher(text);
        List<Object> blocks = new ArrayList<>();
        while (block.find()) {
            String lines = String.join(
                    "\n", block.group(1), block.group("body").replaceAll("(?m)^\\h+", ""), block.group("end"));
            try (PEMParser parser = new PEMParser(new StringReader(lines))) {
                blocks.add(parser.readObject());
            } catch (IOException | RuntimeException e) {
                throw new IOException(file + " is not valid PEM: " + e.getMessage(), e);
            }
        }
        if (Pattern.compile("(BEGIN|END) " + label + "(?! REQUEST)")
                .matcher(block.replaceAll(""))
                .find()) {
            throw new IOException(file + " is not valid PEM: a block's BEGIN or END line is missing or damaged");
        }
        return blocks;
    }

    private static String text(Path file) throws IOException {
        if (!Files.isReadable(file) || Files.isDirectory(file)) {
            throw new IOException(file + " is missing, or is no file that may be read");
        }
        byte[] bytes = Files.readAllBytes(file);
        if (parses(() -> Pfx.getInstance(bytes))) {
            throw new IOException(file + " is PKCS#12, not PEM; `openssl pkcs12 -nodes` can convert it");
        }
        if (parses(() -> ASN1Sequence.getInstance(bytes))) {
            throw new IOException(file + " is DER, not PEM; `openssl x509` or `openssl pkey` can convert it");
        }
        return new String(bytes, UTF_8);
    }

    private static boolean parses(Supplier<?> parser) {
        try {
            return parser.get() != null;
        } catch (RuntimeException ofAnotherFormat) {
            return false;
        }
    }

    /** Without this check a wrong key would show only later, as a failure of every client's handshake. */
    private static boolean arePair(PrivateKey privateKey, PublicKey publicKey) throws GeneralSecurityException {
        if (!privateKey.getAlgorithm().equals(publicKey.getAlgorithm())) {
            return false;
        }
        Signature signature = Signature.getInstance(
                switch (privateKey.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    case "EdDSA" -> "EdDSA";
                    default ->
                        throw new GeneralSecurityException(
                                "the key must be RSA, EC or EdDSA, and is " + privateKey.getAlgorithm());
                });
        byte[] message = {1};
        signature.initSign(privateKey);
        signature.update(message);
        byte[] signed = signature.sign();
        signature.initVerify(publicKey);
        signature.update(message);
        try {
            return signature.verify(signed);
        } catch (SignatureException ofAnotherSize) {
            return false;
        }
    }
}
