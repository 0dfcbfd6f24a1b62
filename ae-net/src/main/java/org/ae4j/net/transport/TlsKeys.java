package org.ae4j.net.transport;

import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a certificate by the name that the client asks for. An engine asks for one type of key after another, and the
 * JDK's managers answer the first question with a certificate for any name. This one answers only with the right name's.
 */
public final class TlsKeys extends X509ExtendedKeyManager {
    private static final Integer DNS_NAME = 2;
    private static final Pattern COMMON_NAME = Pattern.compile("(?:^|,)CN=([^,+]+)");

    private record Entry(String alias, PrivateKey key, List<X509Certificate> chain, List<String> names) {
        boolean isInDate() {
            Instant now = Instant.now();
            return !now.isBefore(chain.get(0).getNotBefore().toInstant())
                    && !now.isAfter(chain.get(0).getNotAfter().toInstant());
        }

        boolean isFromAny(Principal @Nullable [] issuers) {
            return issuers == null
                    || issuers.length == 0
                    || chain.stream().anyMatch(each -> List.of(issuers).contains(each.getIssuerX500Principal()));
        }
    }

    private final TreeMap<String, Entry> byAlias = new TreeMap<>();
    private final Map<String, List<Entry>> byName = new HashMap<>();
    private final List<Entry> defaults;

    /** Copies the keys, since PKCS#12 would otherwise derive a key from the password at each handshake. */
    public TlsKeys(KeyStore store, char[] password) throws GeneralSecurityException {
        for (String alias : Collections.list(store.aliases())) {
            if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)) {
                byAlias.put(alias, read(store, alias, password));
            }
        }
        if (byAlias.isEmpty()) {
            throw new KeyStoreException("the key store holds no private key with a certificate");
        }
        for (Entry entry : byAlias.values()) {
            entry.names.forEach(name ->
                    byName.computeIfAbsent(name, any -> new ArrayList<>()).add(entry));
        }
        List<String> first = byAlias.firstEntry().getValue().names;
        defaults = byAlias.values().stream()
                .filter(entry -> entry.names.equals(first))
                .toList();
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String type, Principal @Nullable [] issuers, SSLEngine engine) {
        String name = requestedName(engine);
        List<Entry> wildcards = byName.getOrDefault(name.replaceFirst("^[^.]+", "*"), defaults);
        return choose(byName.getOrDefault(name, wildcards), type);
    }

    @Override
    public @Nullable String chooseEngineClientAlias(String[] types, Principal @Nullable [] issuers, SSLEngine engine) {
        return choose(
                byAlias.values().stream()
                        .filter(each -> each.isFromAny(issuers))
                        .toList(),
                types);
    }

    @Override
    public X509Certificate @Nullable [] getCertificateChain(String alias) {
        Entry entry = byAlias.get(alias);
        return entry == null ? null : entry.chain.toArray(X509Certificate[]::new);
    }

    @Override
    public @Nullable PrivateKey getPrivateKey(String alias) {
        Entry entry = byAlias.get(alias);
        return entry == null ? null : entry.key;
    }

    // Only engines are made with these keys, and they call none of the next four methods.

    @Override
    public @Nullable String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
        return null;
    }

    @Override
    public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
        return null;
    }

    @Override
    public String @Nullable [] getServerAliases(String type, Principal[] issuers) {
        return null;
    }

    @Override
    public String @Nullable [] getClientAliases(String type, Principal[] issuers) {
        return null;
    }

    /** A certificate that is out of date serves only if all are, so that the peer can name the fault. */
    private static @Nullable String choose(List<Entry> entries, String... types) {
        List<Entry> inDate = entries.stream().filter(Entry::isInDate).toList();
        return (inDate.isEmpty() ? entries : inDate)
                .stream()
                        .filter(entry -> List.of(types).contains(entry.key.getAlgorithm()))
                        .map(Entry::alias)
                        .findFirst()
                        .orElse(null);
    }

    /** Empty if the client has sent none. */
    private static String requestedName(SSLEngine engine) {
        return engine.getHandshakeSession() instanceof ExtendedSSLSession session
                        && !session.getRequestedServerNames().isEmpty()
                        && session.getRequestedServerNames().get(0) instanceof SNIHostName host
                ? host.getAsciiName().toLowerCase(Locale.ROOT)
                : "";
    }

    private static Entry read(KeyStore store, String alias, char[] password) throws GeneralSecurityException {
        List<X509Certificate> chain = Arrays.stream(store.getCertificateChain(alias))
                .map(X509Certificate.class::cast)
                .toList();
        List<String> names = names(chain.get(0))
                .map(name -> name.toLowerCase(Locale.ROOT))
                .sorted()
                .toList();
        try {
            return new Entry(alias, (PrivateKey) store.getKey(alias, password), chain, names);
        } catch (UnrecoverableKeyException e) {
            throw (UnrecoverableKeyException)
                    new UnrecoverableKeyException("the password does not open the key " + alias).initCause(e);
        }
    }

    /** As in the JDK's check, the common name counts only if there is no DNS name. */
    private static Stream<String> names(X509Certificate certificate) throws CertificateParsingException {
        Collection<List<?>> all = certificate.getSubjectAlternativeNames();
        List<String> dns = Stream.ofNullable(all)
                .flatMap(Collection::stream)
                .filter(name -> DNS_NAME.equals(name.get(0)))
                .map(name -> (String) name.get(1))
                .toList();
        Principal subject = certificate.getSubjectX500Principal();
        Matcher common = COMMON_NAME.matcher(subject.getName());
        return dns.isEmpty() && common.find() ? Stream.of(common.group(1)) : dns.stream();
    }
}
