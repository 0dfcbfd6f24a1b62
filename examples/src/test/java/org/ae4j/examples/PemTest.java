package org.ae4j.examples;

import static org.ae4j.examples.Identity.pem;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.interfaces.ECPrivateKey;
import java.util.List;
import java.util.Map;
import javax.net.ssl.X509KeyManager;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PemTest {
    private static Identity root;
    private static Identity ec;
    private static Identity rsa;

    @TempDir
    Path directory;

    @BeforeAll
    static void makeKeys() throws Exception {
        root = Identity.root();
        ec = root.issue("ec", "EC", 256);
        rsa = root.issue("rsa", "RSA", 2048);
    }

    @Test
    void aPkcs8KeyMayBeOfAnyKind() throws Exception {
        for (Identity each : List.of(ec, rsa, root.issue("ed", "EdDSA", 255))) {
            assertReads(each.certificatePem(), each.pkcs8Pem(), each);
        }
    }

    @Test
    void aPkcs1KeyIsRead() throws Exception {
        byte[] pkcs1 = PrivateKeyInfo.getInstance(rsa.keys().getPrivate().getEncoded())
                .getPrivateKey()
                .getOctets();
        assertReads(rsa.certificatePem(), pem("RSA PRIVATE KEY", pkcs1), rsa);
    }

    @Test
    void anEcKeyMayFollowItsParameters() throws Exception {
        var curve = SECObjectIdentifiers.secp256r1;
        var sec1 = new org.bouncycastle.asn1.sec.ECPrivateKey(
                256, ((ECPrivateKey) ec.keys().getPrivate()).getS(), curve);
        assertReads(
                ec.certificatePem(),
                pem("EC PARAMETERS", curve.getEncoded()) + pem("EC PRIVATE KEY", sec1.getEncoded()),
                ec);
    }

    @Test
    void oneFileMayHoldAChainAndItsKeyAmongTextAsWindowsSavesIt() throws Exception {
        String all = "\uFEFF" + ec.certificatePem() + "Bag Attributes\n    friendlyName: caf\u00e9\n" + ec.pkcs8Pem()
                + "\n" + root.certificatePem() + "The end";
        assertReads(all.replace("\n", "\r\n"), all.replace("\n", "\r\n"), ec, root);
    }

    @Test
    void anIssuerMayBeGluedOnIndentedOrMarkedAsTrusted() throws Exception {
        String leaf = ec.certificatePem();
        String issuer = root.certificatePem();
        for (String chain : List.of(
                leaf.strip() + issuer,
                leaf + issuer.indent(2),
                (leaf + issuer).replace('\n', ' '),
                leaf + issuer.replace("CERTIFICATE", "TRUSTED CERTIFICATE"))) {
            assertReads(chain, ec.pkcs8Pem().indent(4), ec, root);
        }
    }

    @Test
    void blocksThatAreNotNeededAreIgnored() throws Exception {
        String others = pem("DH PARAMETERS", new byte[9]) + pem("CERTIFICATE REQUEST", new byte[9]);
        assertReads(others + ec.certificatePem() + pem("PRIVATE KEY", new byte[9]), others + ec.pkcs8Pem(), ec);
    }

    @Test
    void aDamagedIssuerIsNeverLeftOut() throws Exception {
        String issuer = root.certificatePem();
        for (String damaged : List.of(issuer.substring(1), issuer.substring(100), issuer.substring(0, 100))) {
            assertRefused(ec.certificatePem() + damaged, ec.pkcs8Pem(), ".*cert.pem is not valid PEM.*");
        }
    }

    @Test
    void binaryFormatsAreNamed() throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        ByteArrayOutputStream pkcs12 = new ByteArrayOutputStream();
        store.store(pkcs12, new char[] {'x'});
        for (var format : Map.of("is DER", ec.certificate().getEncoded(), "is PKCS#12", pkcs12.toByteArray())
                .entrySet()) {
            Path file = Files.write(directory.resolve("binary"), format.getValue());
            String message = assertThrows(IOException.class, () -> Pem.keyManagers(file, file))
                    .getMessage();
            assertTrue(message.contains(format.getKey()), message);
        }
    }

    @Test
    void aKeyThatDoesNotMatchIsRefusedByName() throws Exception {
        String mismatch = "the key in .*key.pem does not match the first certificate in .*cert.pem \\(CN=%s\\)";
        for (Identity other : List.of(root, rsa, root.issue("larger", "EC", 384))) {
            assertRefused(ec.certificatePem(), other.pkcs8Pem(), mismatch.formatted("ec"));
        }
        assertRefused(rsa.certificatePem(), root.issue("smaller", "RSA", 1024).pkcs8Pem(), mismatch.formatted("rsa"));
        assertRefused(root.certificatePem() + ec.certificatePem(), ec.pkcs8Pem(), mismatch.formatted("root"));
    }

    @Test
    void otherFaultsNameTheirFile() throws Exception {
        String certificate = ec.certificatePem();
        String key = ec.pkcs8Pem();
        assertRefused(key, certificate, ".*cert.pem holds no PEM certificate");
        assertRefused(certificate, "", ".*key.pem holds no PEM private key");
        assertRefused(certificate + rsa.certificatePem(), key, ".*cert.pem is no chain.*");
        assertRefused(certificate.substring(0, 200), key, ".*cert.pem is not valid PEM.*");
        assertRefused(certificate, key.replaceFirst("\n.", "\n!"), ".*key.pem is not valid PEM.*");
        String encrypted = pem("RSA PRIVATE KEY", new byte[32])
                .replaceFirst("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC," + "00".repeat(16) + "\n\n");
        assertRefused(certificate, encrypted, "the key in .*key.pem is encrypted.*");
    }

    private X509KeyManager read(String certificates, String key) throws Exception {
        return (X509KeyManager)
                Pem.keyManagers(
                        Identity.write(directory, "cert.pem", certificates), Identity.write(directory, "key.pem", key))[
                        0];
    }

    private void assertReads(String certificates, String key, Identity... chain) throws Exception {
        X509KeyManager manager = read(certificates, key);
        String algorithm = chain[0].keys().getPublic().getAlgorithm();
        String alias = manager.chooseServerAlias(algorithm, null, null);
        assertArrayEquals(
                List.of(chain).stream().map(Identity::certificate).toArray(), manager.getCertificateChain(alias));
        assertEquals(algorithm, manager.getPrivateKey(alias).getAlgorithm());
    }

    private void assertRefused(String certificates, String key, String message) {
        assertLinesMatch(
                List.of(message),
                List.of(assertThrows(IOException.class, () -> read(certificates, key))
                        .getMessage()));
    }
}
