package io.weft.trust;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.security.cert.CertificateException;
import java.util.Random;
import javax.security.auth.x500.X500Principal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SubjectMapTest {
  private static final String MAP =
      """
      node oslo admin-* CN=Admin,O=Example
      node lyon {cn}-*  CN=*,O=Example
      """;

  private static Grant grantOf(String subject) throws CertificateException {
    return SubjectMap.parse(MAP).grantOf(new X500Principal(subject));
  }

  @Test
  void theFirstLineThatMatchesCounts() throws CertificateException {
    assertEquals(new Grant(Role.NODE, "oslo", "admin-*"), grantOf("cn=ADMIN, o=example"));
    assertEquals(new Grant(Role.NODE, "lyon", "n7-*"), grantOf("CN=N7.example.org,O=Example"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CN=a,OU=Guests,O=Example",
        "CN=a\\,O\\=Example",
        "CN=a,O=Example,C=XX",
        "O=Example,CN=a",
        "CN=a*,O=Example",
        "CN=a?,O=Example",
        "CN=Jo Doe,O=Example"
      })
  void aSubjectCannotStretchALine(String subject) {
    assertThrows(CertificateException.class, () -> grantOf(subject));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "node lyon CN=a        | line 2: expected ROLE SITE NAMES SUBJECT",
        "root lyon * CN=a      | line 2: unknown role",
        "node * * CN=a         | line 2: bad site",
        "node lyon a.b CN=a    | line 2: bad pattern",
        "node lyon * /O=x/CN=a | line 2: bad subject",
        "''                    | it maps no subject"
      })
  void aBadLineIsNamed(String line, String phrase) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> SubjectMap.parse("#\n" + line))
            .getMessage();
    assertTrue(message.contains(phrase), message);
  }

  @Test
  void anyTextIsRefusedOrSurvivesTheTripThroughATicket() {
    Random random = new Random(18);
    String alphabet = "\\,=+*#\" \n{}a";
    for (int round = 0; round < 2000; round++) {
      StringBuilder text = new StringBuilder(MAP);
      text.setCharAt(
          random.nextInt(text.length()), alphabet.charAt(random.nextInt(alphabet.length())));
      String written;
      try {
        written = SubjectMap.parse(text.toString()).toString();
      } catch (IllegalArgumentException refused) {
        assertTrue(refused.getMessage().startsWith("line "), refused::toString);
        continue;
      }
      assertEquals(written, SubjectMap.parse(written).toString());
    }
  }
}
