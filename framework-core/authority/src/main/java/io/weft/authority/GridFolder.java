package io.weft.authority;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.weft.ConfigException;
import io.weft.support.Resources;
import io.weft.support.Text;
import io.weft.trust.Credential;
import io.weft.trust.Endpoints;
import io.weft.trust.Signatures;
import io.weft.trust.Ticket;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.net.InetSocketAddress;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;

/** The files of a grid. Each is written once and never changed, so nothing needs a lock. */
final class GridFolder {
  private static final String FORMAT = "1";
  private static final String SETTINGS = "grid.properties";
  private static final String ROOT_KEY = "root.key";
  private static final String ROOT_CERTIFICATE = "root.pem";
  private static final String RENDEZVOUS_TICKET = "rendezvous.ticket";
  private static final String ISSUED = "issued";
  private static final int MAX_FILE_BYTES = 64 * 1024;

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
      String addresses = rendezvous.rendezvous().stream().map(Text::hostPort).collect(joining(","));
      PrivateFiles.write(
          folder.resolve(SETTINGS), "format=" + FORMAT + "\nrendezvous=" + addresses + "\n");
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
            "issued=" + Instant.now().truncatedTo(ChronoUnit.SECONDS),
            "expires=" + credential.expires() + "\n");
    try {
      PrivateFiles.folder(folder.resolve(ISSUED));
      PrivateFiles.write(folder.resolve(ISSUED).resolve(credential.id()), text);
    } catch (IOException e) {
      throw failure("cannot record the ticket in " + shown, e);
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
      settings.load(new StringReader(read(SETTINGS).replace("\ufeff", "")));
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
          .map(Endpoints::parse)
          .toList();
    } catch (IllegalArgumentException e) {
      throw damaged(SETTINGS, Text.reason(e));
    }
  }

  Issuer readRoot() throws ConfigException {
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
      return new String(in.readNBytes(MAX_FILE_BYTES), UTF_8);
    } catch (IOException e) {
      throw failure("cannot read " + name + " in " + shown, e);
    }
  }

  private ConfigException damaged(String name, String problem) {
    return new ConfigException(
        name + " in " + shown + " is damaged: " + problem + "; restore it from a backup");
  }

  private static ConfigException failure(String what, Exception cause) {
    String reason =
        switch (cause) {
          case AccessDeniedException _ -> "permission denied";
          case NoSuchFileException _ -> "no such file";
          case FileAlreadyExistsException e -> e.getFile() + " already exists";
          default -> Text.reason(cause);
        };
    return new ConfigException(what + ": " + Text.printable(reason), cause);
  }

  private static String pem(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }

  private static byte[] unpem(String text) {
    return Base64.getMimeDecoder().decode(text.replaceAll("-----[A-Z ]+-----", ""));
  }
}
