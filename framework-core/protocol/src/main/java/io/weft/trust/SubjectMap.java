package io.weft.trust;

import static java.util.Map.entry;

import io.weft.NodeName;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import java.security.cert.CertificateException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;

/**
 * Maps the X.509 subjects of a site's own PKI to grants. A line is {@code ROLE SITE NAMES SUBJECT},
 * and the first line whose subject matches applies.
 */
public final class SubjectMap {
  /** The longest map, not counting comments and empty lines. */
  public static final int MAX_CHARS = 16 * 1024;

  private static final String COMMON_NAME = "{cn}";

  /** OpenSSL's names of the attributes that RFC 2253 does not name, by their identifiers. */
  private static final Map<String, String> KEYWORDS =
      Map.ofEntries(
          entry("2.5.4.4", "SN"),
          entry("2.5.4.5", "serialNumber"),
          entry("2.5.4.12", "title"),
          entry("2.5.4.13", "description"),
          entry("2.5.4.15", "businessCategory"),
          entry("2.5.4.16", "postalAddress"),
          entry("2.5.4.17", "postalCode"),
          entry("2.5.4.18", "postOfficeBox"),
          entry("2.5.4.19", "physicalDeliveryOfficeName"),
          entry("2.5.4.20", "telephoneNumber"),
          entry("2.5.4.23", "facsimileTelephoneNumber"),
          entry("2.5.4.41", "name"),
          entry("2.5.4.42", "GN"),
          entry("2.5.4.43", "initials"),
          entry("2.5.4.44", "generationQualifier"),
          entry("2.5.4.45", "x500UniqueIdentifier"),
          entry("2.5.4.46", "dnQualifier"),
          entry("2.5.4.51", "houseIdentifier"),
          entry("2.5.4.54", "dmdName"),
          entry("2.5.4.65", "pseudonym"),
          entry("2.5.4.72", "role"),
          entry("2.5.4.97", "organizationIdentifier"),
          entry("2.5.4.100", "dnsName"),
          entry("0.9.2342.19200300.100.1.3", "mail"),
          entry("1.2.840.113549.1.9.1", "emailAddress"),
          entry("1.2.840.113549.1.9.2", "unstructuredName"),
          entry("1.2.840.113549.1.9.8", "unstructuredAddress"),
          entry("1.3.6.1.4.1.311.60.2.1.1", "jurisdictionL"),
          entry("1.3.6.1.4.1.311.60.2.1.2", "jurisdictionST"),
          entry("1.3.6.1.4.1.311.60.2.1.3", "jurisdictionC"));

  private static final Map<String, String> IDENTIFIERS =
      KEYWORDS.entrySet().stream()
          .collect(
              Collectors.toUnmodifiableMap(
                  keyword -> keyword.getValue().toUpperCase(Locale.ROOT), Map.Entry::getKey));

  /** Either a character behind a backslash, or any but a comma. */
  private static final Pattern PART = Pattern.compile("(?:\\\\.|[^,\\\\])++", Pattern.DOTALL);

  /** The same for the plus signs that join the attributes of one part. */
  private static final Pattern ATTRIBUTE = Pattern.compile("(?:\\\\.|[^+\\\\])++", Pattern.DOTALL);

  private record Line(String text, Role role, String site, String names, List<List<Glob>> subject) {
    /** Part by part, so that no wildcard reaches over a comma. */
    boolean matches(List<String> parts) {
      return parts.size() == subject.size()
          && IntStream.range(0, parts.size()).allMatch(i -> matches(subject.get(i), parts.get(i)));
    }

    private static boolean matches(List<Glob> patterns, String part) {
      List<String> given = patterns.size() == 1 ? List.of(part) : attributes(part).toList();
      return given.size() == patterns.size()
          && IntStream.range(0, given.size()).allMatch(i -> patterns.get(i).matches(given.get(i)));
    }
  }

  private final List<Line> lines;

  private SubjectMap(List<Line> lines) {
    this.lines = List.copyOf(lines);
  }

  /**
   * Reads a map.
   *
   * @throws IllegalArgumentException with the number of a bad line
   */
  public static SubjectMap parse(String text) {
    List<Line> lines = new ArrayList<>();
    int number = 0;
    int chars = 0;
    for (String raw : text.lines().toList()) {
      number++;
      String line = raw.strip();
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      chars += line.length() + 1;
      if (chars > MAX_CHARS) {
        throw new IllegalArgumentException(
            "it has more than " + MAX_CHARS + " characters; cover several subjects with a *");
      }
      try {
        lines.add(parseLine(line));
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "line " + number + ": " + Text.printable(Text.reason(e)), e);
      }
    }
    if (lines.isEmpty()) {
      throw new IllegalArgumentException("it maps no subject");
    }
    return new SubjectMap(lines);
  }

  private static Line parseLine(String text) {
    String[] words = text.split("\\s+", 4);
    if (words.length < 4) {
      throw new IllegalArgumentException(
          "expected ROLE SITE NAMES SUBJECT, as in: node lyon * CN=*,O=Example");
    }
    Role role =
        Stream.of(Role.values())
            .filter(known -> known.word().equalsIgnoreCase(words[0]))
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "unknown role \"" + words[0] + "\": expected node or rendezvous"));
    String names = words[2].toLowerCase(Locale.ROOT);
    Grant sample = new Grant(role, words[1], names.replace(COMMON_NAME, "x"));
    List<String> subject;
    try {
      subject = parts(new X500Principal(words[3], IDENTIFIERS));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "bad subject \"%s\": write it as `openssl x509 -noout -subject -nameopt RFC2253` does, as in CN=*,O=Example"
              .formatted(words[3]),
          e);
    }
    return new Line(
        text,
        role,
        sample.site(),
        names,
        subject.stream().map(part -> attributes(part).map(Glob::new).toList()).toList());
  }

  /** Sorts them, since they are a set, which OpenSSL and the JDK print in opposite orders. */
  private static Stream<String> attributes(String part) {
    return ATTRIBUTE.matcher(part).results().map(MatchResult::group).sorted();
  }

  /** Returns the values of an attribute whose name is given in lower case, the last one first. */
  static Stream<String> values(X500Principal subject, String attribute) {
    return parts(subject).stream()
        .flatMap(SubjectMap::attributes)
        .filter(each -> each.startsWith(attribute + "="))
        .map(each -> each.substring(attribute.length() + 1));
  }

  private static List<String> parts(X500Principal subject) {
    return PART.matcher(subject.getName(X500Principal.RFC2253, KEYWORDS))
        .results()
        .map(part -> part.group().toLowerCase(Locale.ROOT))
        .toList();
  }

  /** Writes a subject as a map has it. */
  public static String show(X500Principal subject) {
    return Text.printable(subject.getName(X500Principal.RFC2253, KEYWORDS));
  }

  Grant grantOf(X500Principal subject) throws CertificateException {
    List<String> parts = parts(subject);
    for (Line line : lines) {
      if (line.matches(parts)) {
        try {
          String names =
              line.names().contains(COMMON_NAME)
                  ? line.names().replace(COMMON_NAME, commonName(subject))
                  : line.names();
          return new Grant(line.role(), line.site(), names);
        } catch (IllegalArgumentException e) {
          throw new CertificateException(
              "the subject %s gives no node name: %s"
                  .formatted(show(subject), Text.printable(Text.reason(e))),
              e);
        }
      }
    }
    throw new CertificateException("no line of the subject map matches " + show(subject));
  }

  /** Returns the common name up to its first dot. It must bring no wildcard into a pattern. */
  private static String commonName(X500Principal subject) {
    String name = values(subject, "cn").findFirst().orElse("");
    return NodeName.label("common name", name.split("\\.", 2)[0]);
  }

  /** Returns the lines, without comments. */
  @Override
  public String toString() {
    return lines.stream().map(Line::text).collect(Collectors.joining("\n"));
  }
}
