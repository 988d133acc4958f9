package io.weft.authority;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.internal.text.TextFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.pkcs.EncryptedPrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8DecryptorProviderBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.jspecify.annotations.Nullable;

/**
 * Reads certificates and keys as other programs write them, whatever the file is called: PEM, DER
 * or PKCS#12, and keys as PKCS#1, SEC1 or PKCS#8, plain or encrypted. No error quotes a file.
 */
final class KeyFiles {
  private static final int MAX_BYTES = 256 * 1024;
  private static final int PKCS12_VERSION = 3;
  private static final Pattern BLOCK =
      Pattern.compile(
          "-----BEGIN ([A-Z0-9 ]{1,40})-----((?:(?!-----).)*+)-----END \\1-----", Pattern.DOTALL);

  private final Enrolment.Password password;

  /** A pipe can be read only once, and a person is asked only once. */
  private final Map<Path, byte[]> contents = new HashMap<>();

  private char @Nullable [] known;

  KeyFiles(Enrolment.Password password) {
    this.password = password;
  }

  static byte[] read(Path file) throws ConfigException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw GridFolder.failure("cannot read " + Text.printable(file.toString()), e);
    }
    if (bytes.length > MAX_BYTES) {
      throw bad(file, "is too long: the limit is " + MAX_BYTES + " bytes");
    }
    return bytes;
  }

  private byte[] content(Path file) throws ConfigException {
    byte[] bytes = contents.get(file);
    if (bytes == null) {
      bytes = read(file);
      contents.put(file, bytes);
    }
    return bytes;
  }

  /** Returns the PEM blocks whose label ends so, each line without the spaces round it. */
  private static List<String> blocks(byte[] bytes, String label) {
    return BLOCK
        .matcher(TextFiles.decode(bytes))
        .results()
        .filter(block -> block.group(1).endsWith(label))
        .map(block -> block.group().lines().map(String::strip).collect(Collectors.joining("\n")))
        .toList();
  }

  /** Returns at least one. */
  List<X509Certificate> certificates(Path file) throws IOException {
    byte[] bytes = content(file);
    List<Certificate> found = new ArrayList<>();
    try {
      if (isPkcs12(bytes)) {
        KeyStore store = openStore(file);
        for (String alias : Collections.list(store.aliases())) {
          Certificate[] chain = store.getCertificateChain(alias);
          found.addAll(
              chain != null
                  ? List.of(chain)
                  : Stream.ofNullable(store.getCertificate(alias)).toList());
        }
      } else {
        List<String> blocks = blocks(bytes, "CERTIFICATE");
        byte[] source = blocks.isEmpty() ? bytes : String.join("\n", blocks).getBytes(UTF_8);
        found.addAll(
            CertificateFactory.getInstance("X.509")
                .generateCertificates(new ByteArrayInputStream(source)));
      }
    } catch (GeneralSecurityException | RuntimeException mayQuoteAKey) {
      found.clear();
    }
    if (found.isEmpty()) {
      throw bad(file, "holds no certificate that can be read: expected PEM, DER or PKCS#12");
    }
    return found.stream().map(X509Certificate.class::cast).distinct().toList();
  }

  PrivateKey key(Path file) throws IOException {
    byte[] bytes = content(file);
    try {
      if (isPkcs12(bytes)) {
        return keyInStore(file);
      }
      List<String> blocks = blocks(bytes, "PRIVATE KEY");
      if (blocks.size() > 1) {
        throw bad(file, "holds " + blocks.size() + " keys; give a file with one");
      }
      String pem = blocks.isEmpty() ? GridFolder.pem(labelOf(bytes), bytes) : blocks.getFirst();
      try (PEMParser parser = new PEMParser(new StringReader(pem))) {
        PrivateKeyInfo info = unlock(file, parser.readObject());
        return KeyFactory.getInstance(info.getPrivateKeyAlgorithm().getAlgorithm().getId())
            .generatePrivate(new PKCS8EncodedKeySpec(info.getEncoded()));
      }
    } catch (ConfigException e) {
      throw e;
    } catch (IOException
        | GeneralSecurityException
        | RuntimeException
        | StackOverflowError mayQuoteTheKey) {
      throw bad(
          file,
          "holds no key that can be read: expected an RSA, EC or EdDSA key as PKCS#1, SEC1, PKCS#8 or PKCS#12");
    }
  }

  /** Tells the forms of a key in DER apart by their first two members. */
  private static String labelOf(byte[] der) {
    ASN1Sequence members = ASN1Sequence.getInstance(der);
    ASN1Encodable second = members.getObjectAt(1);
    if (members.getObjectAt(0) instanceof ASN1Sequence) {
      EncryptedPrivateKeyInfo.getInstance(members);
      return "ENCRYPTED PRIVATE KEY";
    }
    return switch (second) {
      case ASN1Integer _ -> "RSA PRIVATE KEY";
      case ASN1OctetString _ -> "EC PRIVATE KEY";
      default -> "PRIVATE KEY";
    };
  }

  private PrivateKeyInfo unlock(Path file, Object parsed) throws IOException {
    return switch (parsed) {
      case PrivateKeyInfo plain -> plain;
      case PEMKeyPair plain -> plain.getPrivateKeyInfo();
      default -> decrypt(file, parsed, password(file));
    };
  }

  private static PrivateKeyInfo decrypt(Path file, Object locked, char[] secret)
      throws ConfigException {
    try {
      return locked instanceof PEMEncryptedKeyPair traditional
          ? traditional.decryptKeyPair(new BcPEMDecryptorProvider(secret)).getPrivateKeyInfo()
          : ((PKCS8EncryptedPrivateKeyInfo) locked)
              .decryptPrivateKeyInfo(
                  new JceOpenSSLPKCS8DecryptorProviderBuilder()
                      .setProvider(new BouncyCastleProvider())
                      .build(secret));
    } catch (IOException | PKCSException | OperatorCreationException | RuntimeException e) {
      throw wrongPassword(file);
    }
  }

  /** It starts with a sequence of any length, and in that the integer 3. */
  private static boolean isPkcs12(byte[] bytes) {
    if (bytes.length < 16 || bytes[0] != 0x30) {
      return false;
    }
    int at = 2 + (bytes[1] < 0 ? bytes[1] & 0x07 : 0);
    return bytes[at] == 2 && bytes[at + 1] == 1 && bytes[at + 2] == PKCS12_VERSION;
  }

  private PrivateKey keyInStore(Path file) throws IOException, GeneralSecurityException {
    KeyStore store = openStore(file);
    List<PrivateKey> keys = new ArrayList<>();
    for (String alias : Collections.list(store.aliases())) {
      if (store.getKey(alias, requireNonNullElse(known, new char[0])) instanceof PrivateKey one) {
        keys.add(one);
      }
    }
    if (keys.size() != 1) {
      throw bad(file, "holds " + keys.size() + " keys; give a file with one");
    }
    return keys.getFirst();
  }

  /** Many such files have the empty password, which nobody should be asked for. */
  private KeyStore openStore(Path file) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    if (!load(store, file, new char[0]) && !load(store, file, password(file))) {
      throw wrongPassword(file);
    }
    return store;
  }

  private boolean load(KeyStore store, Path file, char[] secret)
      throws ConfigException, GeneralSecurityException {
    try {
      store.load(new ByteArrayInputStream(content(file)), secret);
      return true;
    } catch (IOException e) {
      if (e.getCause() instanceof UnrecoverableKeyException) {
        return false;
      }
      throw bad(file, "is PKCS#12, but damaged or of a kind that Java cannot read");
    }
  }

  private char[] password(Path file) throws IOException {
    if (known == null) {
      known = password.of(file);
    }
    return known;
  }

  private static ConfigException wrongPassword(Path file) {
    return bad(file, "is encrypted, and the password does not open it");
  }

  private static ConfigException bad(Path file, String problem) {
    return new ConfigException(Text.printable(file + " " + problem));
  }
}
