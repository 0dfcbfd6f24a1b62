package org.ae4j.net.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Provider;
import java.security.Security;
import java.security.cert.Certificate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.conscrypt.Conscrypt;

/** Whose TLS it is. */
public enum Engine {
    JDK,
    CONSCRYPT;

    private static final char[] PASSWORD = {'x'};
    private static final Map<List<Object>, SSLContext> SHARED = new ConcurrentHashMap<>();

    public boolean isAvailable() {
        return this == JDK || Conscrypt.isAvailable();
    }

    /** One context for all tests, so that most handshakes are resumptions, which are cheap. */
    public SSLContext shared(Identity... identities) {
        return SHARED.computeIfAbsent(List.of(this, List.of(identities)), key -> context(identities));
    }

    /** A context that has these keys, and trusts {@link Identity#AUTHORITY}. */
    public SSLContext context(Identity... identities) {
        // The JDK's trust manager does not understand Conscrypt's clients in TLS 1.3.
        Provider provider = this == JDK
                ? Security.getProvider("SunJSSE")
                : Conscrypt.newProviderBuilder().provideTrustManager(true).build();
        return context(provider, identities);
    }

    /** The same, from any provider. */
    public static SSLContext context(Provider provider, Identity... identities) {
        try {
            KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
            keys.init(store(identities), PASSWORD);
            KeyStore trusted = store();
            trusted.setCertificateEntry("authority", Identity.AUTHORITY.certificate());
            TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX", provider);
            trust.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS", provider);
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Its password is "x", and its aliases sort in the order given. */
    public static KeyStore store(Identity... identities) {
        try {
            // PKCS#12 would spend most of a handshake on deriving a key from the password.
            KeyStore store = KeyStore.getInstance("JKS");
            store.load(null, null);
            for (Identity identity : identities) {
                store.setKeyEntry(
                        "key" + store.size(), identity.key(), PASSWORD, new Certificate[] {identity.certificate()});
            }
            return store;
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
