package io.weft.authority;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.weft.ConfigException;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.lifecycle.Resources;
import io.weft.internal.text.Text;
import io.weft.internal.text.TextFiles;
import io.weft.trust.Authorities;
import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.HostPortParser;
import io.weft.trust.RevocationList;
import io.weft.trust.Role;
import io.weft.trust.Signatures;
import io.weft.trust.Ticket;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.math.BigInteger;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CRLException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Reads and writes the files in a grid's folder. Only the revocation list is changed by several
 * processes, and needs a lock.
 */
final class GridFolder {
  private static final String FORMAT = "1";
  private static final String SETTINGS = "grid.properties";
  private static final String ROOT_KEY = "root.key";
  private static final String ROOT_CERTIFICATE = "root.pem";
  private static final String RENDEZVOUS_TICKET = "rendezvous.ticket";
  private static final String ISSUED = "issued";
  private static final String REVOKED = "revoked.crl";
  private static final String LOCK = "revoked.lock";
  private static final int MAX_FILE_BYTES = 128 * 1024;

  /** What is done under the lock. */
  interface Change<T> {
    T make() throws IOException;
  }

  private final Path folder;
  private final String shown;

  GridFolder(Path folder) {
    this.folder = folder;
    this.shown = Text.printable(folder.toString());
  }

  void create(Issuer root, Ticket rendezvous) throws ConfigException {
    try {
      checkEmpty();
      PrivateFiles.folder(folder);
      // Of two processes that found the folder empty, only one can make this file.
      PrivateFiles.write(folder.resolve(ROOT_KEY), pem("PRIVATE KEY", root.key.getEncoded()));
    } catch (ConfigException e) {
      throw e;
    } catch (IOException e) {
      throw failure("cannot make a grid in " + shown, e);
    }
    try {
      PrivateFiles.write(
          folder.resolve(ROOT_CERTIFICATE), pem("CERTIFICATE", root.certificate.getEncoded()));
      PrivateFiles.write(folder.resolve(RENDEZVOUS_TICKET), rendezvous.encode() + "\n");
      record(rendezvous.credential());
      // Last, because it marks the grid as whole.
      PrivateFiles.write(folder.resolve(SETTINGS), settings(rendezvous));
    } catch (IOException | CertificateException e) {
      String entry = ISSUED + "/" + rendezvous.credential().id();
      for (String made : List.of(entry, ISSUED, RENDEZVOUS_TICKET, ROOT_CERTIFICATE, ROOT_KEY)) {
        Resources.closeQuietly(() -> Files.deleteIfExists(folder.resolve(made)));
      }
      throw failure("cannot make a grid in " + shown, e);
    }
  }

  private void checkEmpty() throws IOException {
    if (Files.exists(folder.resolve(SETTINGS))) {
      throw new ConfigException(
          shown + " already holds a grid; add nodes with `weft invite`, or choose another folder");
    }
    if (Files.isDirectory(folder)) {
      try (Stream<Path> entries = Files.list(folder)) {
        if (entries.findAny().isPresent()) {
          throw new ConfigException(shown + " is not empty; a grid needs a folder of its own");
        }
      }
    }
  }

  /** Notes what a ticket allows, in a file that is named after its ID. */
  void record(Credential credential) throws ConfigException {
    String text =
        String.join(
            "\n",
            "id=" + credential.id(),
            "role=" + credential.role().word(),
            "site=" + credential.site(),
            "names=" + credential.names(),
            "owner=" + credential.owner(),
            "issued=" + Instant.now().truncatedTo(ChronoUnit.SECONDS),
            "expires=" + credential.expires() + "\n");
    try {
      PrivateFiles.folder(folder.resolve(ISSUED));
      PrivateFiles.write(folder.resolve(ISSUED).resolve(credential.id()), text);
    } catch (IOException e) {
      throw failure("cannot record the ticket in " + shown, e);
    }
  }

  boolean hasRecord(String id) {
    return Files.exists(folder.resolve(ISSUED).resolve(id));
  }

  /** Returns the records, the oldest first. An empty one is still being written. */
  List<TicketRecord> readIssued(Map<BigInteger, Instant> revoked) throws ConfigException {
    List<String> ids;
    try (Stream<Path> entries = Files.list(folder.resolve(ISSUED))) {
      ids =
          entries.map(entry -> String.valueOf(entry.getFileName())).filter(Revoker::isId).toList();
    } catch (IOException e) {
      throw failure("cannot read " + ISSUED + " in " + shown, e);
    }
    List<TicketRecord> records = new ArrayList<>();
    for (String id : ids) {
      String text = read(ISSUED + "/" + id);
      if (!text.isEmpty()) {
        records.add(
            parseRecord(id, text, Optional.ofNullable(revoked.get(new BigInteger(id, 16)))));
      }
    }
    records.sort(Comparator.comparing(TicketRecord::issued).thenComparing(TicketRecord::id));
    return records;
  }

  private TicketRecord parseRecord(String id, String text, Optional<Instant> revoked)
      throws ConfigException {
    Properties fields = new Properties();
    UnaryOperator<String> field = name -> fields.getProperty(name, "").strip();
    try {
      fields.load(new StringReader(text));
      Role role = Role.valueOf(field.apply("role").toUpperCase(Locale.ROOT));
      return new TicketRecord(
          id,
          new Grant(role, field.apply("site"), field.apply("names")),
          fields.getProperty("owner", id).strip(),
          Instant.parse(field.apply("issued")),
          Instant.parse(field.apply("expires")),
          revoked);
    } catch (IOException | IllegalArgumentException | DateTimeException e) {
      throw damaged(ISSUED + "/" + id, "it is no record of a ticket");
    }
  }

  Optional<RevocationList> readRevoked(Authorities root) throws ConfigException {
    if (Files.notExists(folder.resolve(REVOKED))) {
      return Optional.empty();
    }
    try {
      RevocationList list = RevocationList.decode(read(REVOKED).getBytes(UTF_8));
      root.verify(list);
      return Optional.of(list);
    } catch (CRLException e) {
      throw damaged(REVOKED, Text.reason(e));
    }
  }

  /** Replaces the list in one step. The caller has the lock. */
  void writeRevoked(RevocationList list) throws IOException {
    PrivateFiles.replace(folder.resolve(REVOKED), pem("X509 CRL", list.encode()));
  }

  /** Records the addresses of that ticket as the grid's. */
  void writeAddresses(Ticket rendezvous) throws ConfigException {
    try {
      PrivateFiles.replace(folder.resolve(RENDEZVOUS_TICKET), rendezvous.encode() + "\n");
      PrivateFiles.replace(folder.resolve(SETTINGS), settings(rendezvous));
    } catch (IOException e) {
      throw failure("cannot record the rendezvous's address in " + shown, e);
    }
  }

  private static String settings(Ticket rendezvous) {
    String addresses = rendezvous.rendezvous().stream().map(Text::hostPort).collect(joining(","));
    return "format=" + FORMAT + "\nrendezvous=" + addresses + "\n";
  }

  /** A file lock excludes other processes. It throws for a second thread, hence the monitor. */
  <T> T locked(Change<T> change) throws ConfigException {
    synchronized (GridFolder.class) {
      try (FileChannel file = PrivateFiles.open(folder.resolve(LOCK));
          FileLock _ = file.lock()) {
        return change.make();
      } catch (ConfigException e) {
        throw e;
      } catch (IOException e) {
        throw failure("cannot change " + REVOKED + " in " + shown, e);
      }
    }
  }

  /** Checks the folder's format, and returns where its rendezvous is. */
  List<InetSocketAddress> readAddresses() throws IOException {
    if (Files.notExists(folder.resolve(SETTINGS)) || Files.isRegularFile(folder)) {
      throw new ConfigException(
          shown + " holds no grid; make one with `weft init DIR --rendezvous HOST:PORT`");
    }
    try {
      Properties settings = new Properties();
      settings.load(new StringReader(read(SETTINGS)));
      String format = settings.getProperty("format", "").strip();
      if (format.isEmpty()) {
        throw damaged(SETTINGS, "it names no format");
      }
      if (!format.equals(FORMAT)) {
        throw new ConfigException(
            "the grid in %s has format %s and this Weft reads %s; upgrade Weft"
                .formatted(shown, Text.printable(format), FORMAT));
      }
      return Arrays.stream(settings.getProperty("rendezvous", "").split(",", -1))
          .map(HostPortParser::parse)
          .toList();
    } catch (IllegalArgumentException e) {
      throw damaged(SETTINGS, Text.reason(e));
    }
  }

  Issuer readRoot() throws ConfigException {
    SecretFiles.checkPrivate(folder.resolve(ROOT_KEY), "key");
    X509Certificate certificate;
    try {
      InputStream in = new ByteArrayInputStream(unpem(read(ROOT_CERTIFICATE)));
      certificate =
          (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(in);
    } catch (CertificateException | IllegalArgumentException e) {
      throw damaged(ROOT_CERTIFICATE, "it holds no certificate");
    }
    PrivateKey key;
    try {
      key =
          KeyFactory.getInstance(certificate.getPublicKey().getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(unpem(read(ROOT_KEY))));
    } catch (GeneralSecurityException | IllegalArgumentException mayQuoteTheKey) {
      throw damaged(ROOT_KEY, "it holds no key");
    }
    if (!Signatures.arePair(key, certificate.getPublicKey())) {
      throw damaged(ROOT_KEY, "it is not the key of " + ROOT_CERTIFICATE);
    }
    return new Issuer(certificate, key);
  }

  Ticket readRendezvousTicket() throws ConfigException {
    return Ticket.load(folder.resolve(RENDEZVOUS_TICKET).toString());
  }

  private String read(String name) throws ConfigException {
    try (InputStream in = Files.newInputStream(folder.resolve(name))) {
      return TextFiles.decode(in.readNBytes(MAX_FILE_BYTES));
    } catch (IOException e) {
      throw failure("cannot read " + name + " in " + shown, e);
    }
  }

  private ConfigException damaged(String name, String problem) {
    return new ConfigException(
        name + " in " + shown + " is damaged: " + problem + "; restore it from a backup");
  }

  static ConfigException failure(String what, Exception cause) {
    String reason =
        switch (cause) {
          case NoSuchFileException _ -> "no such file";
          case FileAlreadyExistsException e -> e.getFile() + " already exists";
          default -> Text.fileReason(cause);
        };
    return new ConfigException(what + ": " + Text.printable(reason), cause);
  }

  static String pem(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }

  private static byte[] unpem(String text) {
    return Base64.getMimeDecoder().decode(text.replaceAll("-----[A-Z ]+-----", ""));
  }
}
