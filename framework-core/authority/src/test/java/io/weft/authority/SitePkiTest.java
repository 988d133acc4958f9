package io.weft.authority;

import static io.weft.authority.Fixtures.DAY;
import static io.weft.authority.Fixtures.HERE;
import static io.weft.authority.Fixtures.assertFails;
import static io.weft.authority.Fixtures.nodes;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.ConfigException;
import io.weft.internal.files.SecretFiles;
import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.Keyring;
import io.weft.trust.RevocationList;
import io.weft.trust.Role;
import io.weft.trust.Ticket;
import io.weft.trust.Trust;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.CRLException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tickets from certificates, keys and lists that OpenSSL has made. */
@Tag("system")
class SitePkiTest {
  private static final String MAP =
      """
      # Hosts take their own name.
      node        lyon  {cn}   CN=*.example.org, OU=Lyon, O=Universit\\C3\\A9, DC=org
      node        oslo  jo-*   emailAddress=*@example.org,CN=Doe\\, Jo,OU=Oslo,O=Example
      RENDEZVOUS  *     *      cn=*,o=example
      """;

  @TempDir static Path folder;

  @BeforeAll
  static void makeAuthority() throws Exception {
    Path script = Path.of(SitePkiTest.class.getResource("/site-pki.sh").toURI());
    Process openssl =
        new ProcessBuilder("bash", script.toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, openssl.waitFor(), said);
    Files.writeString(folder.resolve("map"), MAP);
  }

  private static Ticket enrol(String ca, String map, String cert, String key, String password)
      throws IOException {
    return new Enrolment(
            folder.resolve(ca), folder.resolve(map), folder.resolve(cert), folder.resolve(key))
        .enrol(_ -> password.toCharArray(), Optional.empty(), Duration.ofDays(365), HERE);
  }

  private static Ticket enrol(String cert, String key) throws IOException {
    return enrol("ca.pem", "map", cert, key, "sesame");
  }

  private static RevocationList crl(String name) throws Exception {
    return RevocationList.decode(Files.readAllBytes(folder.resolve(name + ".crl")));
  }

  @ParameterizedTest
  @CsvSource({
    "rsa.pem, rsa.key, node7", "rsa.cer, pkcs1.pem, node7", "rsa.pem, pkcs1.der, node7",
    "rsa.pem, pkcs1-aes.pem, node7", "rsa.pem, pkcs8.der, node7", "rsa.pem, pkcs8-aes.pem, node7",
    "rsa.pem, pkcs8-aes.der, node7", "rsa.pem, pkcs8-des.pem, node7", "rsa.p12, rsa.p12, node7",
    "bundle.pem, bundle.pem, node7", "ec.pem, ec.key, jo-*", "ec.pem, sec1.pem, jo-*",
    "ec.pem, sec1.der, jo-*", "ec.pem, sec1-des.pem, jo-*", "open.p12, open.p12, jo-*",
    "ed.pem, ed.key, *"
  })
  void everyFormOfKeyIsRead(String cert, String key, String names) throws IOException {
    assertEquals(names, enrol(cert, key).credential().names());
  }

  @Test
  void theMapGivesSiteNamesAndRoleAndTheCertificateItsEnd() throws Exception {
    Ticket server = enrol("ed.pem", "ed.key");
    // The verifier has only the root, so the intermediate certificate must travel.
    Trust trust = new Trust(enrol("root.pem", "map", "ed.pem", "ed.key", ""));
    Ticket node = Ticket.load(enrol("rsa.pem", "rsa.key").encode());
    Credential seen = trust.verify(node.credential().encoded());

    assertEquals(new Grant(Role.RENDEZVOUS, "*", "*"), server.credential().grant());
    assertEquals(nodes("lyon", "node7"), seen.grant());
    assertEquals("20", seen.originId());
    assertTrue(seen.expires().isBefore(Instant.now().plus(Duration.ofDays(31))));
    assertEquals("EC", node.key().getAlgorithm(), "the site's RSA key stays in its file");
  }

  @Test
  void theMapTakesASubjectAsOpenSslPrintsIt() throws IOException {
    Credential person = enrol("ca.pem", "person.map", "person.pem", "person.key", "").credential();

    assertEquals(nodes("oslo", "jo"), person.grant());
    assertTrue(person.owner().contains("GN=Jo,SN=Doe,title=Dr,postalCode=0150"), person::owner);
  }

  @Test
  void aCriticalPolicyMayHaveQualifiers() throws Exception {
    Ticket ticket = enrol("qualified.pem", "qualified.key");

    assertEquals("26", new Trust(ticket).verify(ticket.credential().encoded()).originId());
  }

  @ParameterizedTest
  @CsvSource({
    "inside, ''",
    "short, ''",
    "outside, name constraints",
    "host, name constraints",
    "excluded, name constraints",
    "deep, path length"
  })
  void aRootsConstraintsApplyAsInOpenSsl(String name, String refusal) throws Exception {
    String cert = name + ".pem";
    Process openssl =
        new ProcessBuilder(
                "openssl",
                "verify",
                "-trusted",
                "limited.pem",
                "-untrusted",
                "limited-ca.pem",
                cert)
            .directory(folder.toFile())
            .start();
    assertEquals(refusal.isEmpty(), openssl.waitFor() == 0);

    if (refusal.isEmpty()) {
      assertEquals(
          nodes("lyon", "*"),
          enrol("limited-ca.pem", "any.map", cert, name + ".key", "").credential().grant());
    } else {
      assertFails(
          ConfigException.class,
          () -> enrol("limited-ca.pem", "any.map", cert, name + ".key", ""),
          refusal);
    }
  }

  @Test
  void filesThatAnEditorHasSavedGiveTheSame() throws IOException {
    for (String name : List.of("map", "ca.pem", "pkcs1-aes.pem")) {
      String text = Files.readString(folder.resolve(name)).replace("\n", " \r\n");
      SecretFiles.restrict(Files.writeString(folder.resolve("é " + name), text, UTF_16));
    }
    assertEquals(
        nodes("lyon", "node7"),
        enrol("é ca.pem", "é map", "rsa.pem", "é pkcs1-aes.pem", "sesame").credential().grant());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "rsa.pem      | ec.key        | ec.key does not belong to the certificate in",
        "ec.pem       | wild.key      | wild.key does not belong to the certificate in",
        "rsa.pem      | pkcs1-aes.pem | the password does not open it",
        "rsa.pem      | pkcs8-aes.pem | the password does not open it",
        "rsa.p12      | rsa.p12       | the password does not open it",
        "rsa.pem      | rsa.pem       | rsa.pem holds no key",
        "rsa.key      | rsa.key       | rsa.key holds no certificate",
        "rsa.pem      | absent        | absent: no such file",
        "foreign.pem  | foreign.key   | it leads to CN=stranger,O=Example, which is no authority in",
        "unmapped.pem | unmapped.key  | no line of the subject map matches CN=hub,OU=Guests,O=Example",
        "wild.pem     | wild.key      | gives no node name",
        "issuing.pem  | issuing.key   | is an authority's"
      })
  void aMismatchIsNamed(String cert, String key, String phrase) {
    assertFails(ConfigException.class, () -> enrol("ca.pem", "map", cert, key, "wrong"), phrase);
  }

  @Test
  void aHolderGainsNothingByEditingItsOwnMap() throws Exception {
    Files.writeString(
        folder.resolve("greedy"), "node lyon * CN=*,OU=*,O=*,DC=*\nnode lyon * CN=*,OU=*,O=*");
    Trust honest = new Trust(enrol("ed.pem", "ed.key"));
    Ticket wider = enrol("ca.pem", "greedy", "rsa.pem", "rsa.key", "");
    Ticket guest = enrol("ca.pem", "greedy", "unmapped.pem", "unmapped.key", "");
    Ticket foreign = enrol("stranger.pem", "map", "foreign.pem", "foreign.key", "");
    Ticket invited = Authority.create(HERE).rendezvousTicket();

    assertFails(
        CertificateException.class,
        () -> honest.verify(wider.credential().encoded()),
        "claims more than its signer");
    assertFails(
        CertificateException.class,
        () -> honest.verify(guest.credential().encoded()),
        "no line of the subject map");
    assertFails(
        CertificateException.class,
        () -> honest.verify(foreign.credential().encoded()),
        "another grid");
    assertFails(
        CertificateException.class,
        () -> honest.verify(invited.credential().encoded()),
        "another grid");
  }

  @Test
  void aCertificateIsOfNoUseWithoutItsKey() throws Exception {
    Ticket victim = enrol("ed.pem", "ed.key");
    Ticket thief = enrol("ec.pem", "ec.key");
    X509Certificate stolen = victim.credential().chain().get(1);
    Ticket forged =
        new Issuer(stolen, thief.key())
            .ticket(
                victim.credential().grant(),
                victim.credential().expires(),
                List.of(stolen),
                victim.authorities(),
                HERE);
    assertFails(
        CertificateException.class,
        () -> new Trust(victim).verify(forged.credential().encoded()),
        "not valid");
  }

  @Test
  void aListOfTheSitesAuthorityCoversItsOwnCertificatesAndWhatDerivesFromThem() throws Exception {
    Ticket job = Derivation.derive(enrol("rsa.pem", "rsa.key"), "node7", DAY);
    Ticket sameSerial = enrol("ec.pem", "ec.key");
    for (String list : List.of("of-issuing", "of-root")) {
      Keyring keyring = new Keyring(enrol("ed.pem", "ed.key"));
      keyring.trust().verify(job.credential().encoded());
      assertTrue(keyring.learn(crl(list)));
      assertFails(
          CertificateException.class,
          () -> keyring.trust().verify(job.credential().encoded()),
          "has been revoked with");
      keyring.trust().verify(sameSerial.credential().encoded());
      assertFails(
          CRLException.class,
          () -> keyring.learn(crl("of-stranger")),
          "not signed by an authority");
    }
    assertEquals(BigInteger.valueOf(5), crl("of-issuing").number());
  }

  @Test
  void damagedFilesFailWithAMessage() throws IOException {
    Random random = new Random(18);
    for (String name : List.of("pkcs1.der", "sec1.der", "sec1.pem", "rsa.cer", "map")) {
      for (int round = 0; round < 20; round++) {
        byte[] bytes = Files.readAllBytes(folder.resolve(name));
        bytes[random.nextInt(bytes.length)] ^= (byte) (1 + random.nextInt(255));
        Files.write(
            folder.resolve("damaged"), Arrays.copyOf(bytes, random.nextInt(bytes.length / 2)));
        assertThrows(
            ConfigException.class,
            () ->
                enrol(
                    "ca.pem",
                    name.equals("map") ? "damaged" : "map",
                    name.equals("rsa.cer") ? "damaged" : "ed.pem",
                    name.equals("map") ? "ed.key" : "damaged",
                    ""));
      }
    }
  }

  @Test
  void anEnrolledTicketCannotClaimAnotherOwner() throws Exception {
    Ticket honest = enrol("rsa.pem", "rsa.key");
    List<X509Certificate> chain = honest.credential().chain();
    Ticket claimed =
        new Issuer(chain.get(1), new KeyFiles(_ -> new char[0]).key(folder.resolve("rsa.key")))
            .ticket(
                new Grant(Role.NODE, "lyon", "node7", "bob"),
                honest.credential().expires(),
                chain.subList(1, chain.size()),
                honest.authorities(),
                HERE);
    String owner = new Trust(honest).verify(claimed.credential().encoded()).owner();
    assertEquals(honest.credential().owner(), owner);
    assertTrue(owner.startsWith("CN=Node7.example.org,"), owner);
  }

  @Test
  void aKeyThatOthersCanReadIsRefused() throws IOException {
    Path key = Files.copy(folder.resolve("rsa.key"), folder.resolve("readable.key"));
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-r--r--"));
    String reason =
        assertThrows(ConfigException.class, () -> enrol("rsa.pem", "readable.key")).getMessage();
    assertTrue(reason.contains("chmod 600"), reason);
  }
}
