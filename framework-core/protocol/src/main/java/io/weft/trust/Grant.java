package io.weft.trust;

import io.weft.NodeName;
import io.weft.internal.text.Glob;
import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What one certificate allows: a role, a site and a pattern of names.
 *
 * @param site one site, or for a rendezvous {@code *}
 * @param names a {@link Glob} on the {@code NAME} of {@code NAME.SITE}
 * @param owner the person whose ticket it is, if named. Only the value that the authority signed
 *     counts: see {@link Credential#owner}.
 */
public record Grant(Role role, String site, String names, @Nullable String owner) {
  /** The certificate extension, under the arc that anyone may derive from a UUID. */
  public static final String OID = "2.25.185889621153930230907349883951930851108";

  private static final int VERSION = 1;
  private static final int ROLE = 1;
  private static final int SITE = 2;
  private static final int NAMES = 3;
  private static final int OWNER = 4;
  private static final int DER_OCTET_STRING = 4;
  private static final Pattern NAME_PATTERN = Pattern.compile("[A-Za-z0-9*?][A-Za-z0-9_*?-]{0,62}");
  private static final Pattern OWNER_NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._@-]{0,63}");

  /** Makes a grant that names no owner. */
  public Grant(Role role, String site, String names) {
    this(role, site, names, null);
  }

  /** Checks the site, the pattern and the owner, and puts them in lower case. */
  public Grant {
    if (role != Role.RENDEZVOUS || !site.equals("*")) {
      site = NodeName.label("site", site);
    }
    if (!NAME_PATTERN.matcher(names).matches()) {
      throw new IllegalArgumentException(
          "bad pattern of names \""
              + names
              + "\": expected a node name without its site, in which * and ? may stand for"
              + " characters, as in worker-*");
    }
    names = names.toLowerCase(Locale.ROOT);
    if (owner != null) {
      if (!OWNER_NAME.matcher(owner).matches()) {
        throw new IllegalArgumentException(
            "bad owner \"%s\": expected 1 to 64 letters, digits and . _ @ -, as in alice"
                .formatted(owner));
      }
      owner = owner.toLowerCase(Locale.ROOT);
    }
  }

  /** Returns the content of the octet string that is the extension's value. */
  public byte[] encode() {
    FieldWriter fields =
        new FieldWriter(VERSION).text(ROLE, role.word()).text(SITE, site).text(NAMES, names);
    return (owner == null ? fields : fields.text(OWNER, owner)).toBytes();
  }

  static boolean isIn(X509Certificate certificate) {
    return certificate.getExtensionValue(OID) != null;
  }

  static Grant of(X509Certificate certificate) throws CertificateException {
    byte[] extension = certificate.getExtensionValue(OID);
    if (extension == null) {
      throw new CertificateException("the certificate is no ticket: it grants no role");
    }
    try {
      // The JDK wraps the extension's value in one more octet string.
      return decode(unwrap(unwrap(extension)));
    } catch (ProtocolException | IllegalArgumentException e) {
      throw new CertificateException(
          "the ticket's grant cannot be read: " + Text.printable(Text.reason(e)), e);
    }
  }

  static Grant decode(byte[] encoded) throws ProtocolException {
    Fields fields = Fields.parse(encoded);
    if (fields.type() != VERSION) {
      throw new ProtocolException(
          "it has version " + fields.type() + " and this Weft reads " + VERSION + "; upgrade Weft");
    }
    String word = fields.text(ROLE);
    for (Role role : Role.values()) {
      if (role.word().equals(word)) {
        String owner = fields.has(OWNER) ? fields.text(OWNER) : null;
        return new Grant(role, fields.text(SITE), fields.text(NAMES), owner);
      }
    }
    throw new ProtocolException("unknown role \"" + word + "\"");
  }

  /** Returns the content of a DER octet string. */
  private static byte[] unwrap(byte[] der) throws ProtocolException {
    if (der.length >= 2 && der[0] == DER_OCTET_STRING) {
      int lengthBytes = der[1] < 0 ? der[1] & 0x7f : 0;
      int start = 2 + lengthBytes;
      if (lengthBytes <= 2 && start <= der.length) {
        int length = Math.max(der[1], 0);
        for (int i = 2; i < start; i++) {
          length = length << 8 | (der[i] & 0xff);
        }
        if (start + length == der.length) {
          return Arrays.copyOfRange(der, start, der.length);
        }
      }
    }
    throw new ProtocolException("it is not an octet string");
  }

  boolean allows(NodeName name) {
    return role == Role.NODE && site.equals(name.site()) && new Glob(names).matches(name.name());
  }

  /** Returns whether this grant allows all that {@code other} does. */
  public boolean covers(Grant other) {
    return role == other.role && covers(site, other.site) && covers(names, other.names);
  }

  /** Matches {@code inner} as text, except that only a star can stand for one of its stars. */
  private static boolean covers(String outer, String inner) {
    // Whether the part of outer seen so far covers the first i characters of inner.
    boolean[] covered = new boolean[inner.length() + 1];
    covered[0] = true;
    for (int at = 0; at < outer.length(); at++) {
      char c = outer.charAt(at);
      boolean[] next = new boolean[covered.length];
      next[0] = covered[0] && c == '*';
      for (int i = 1; i < next.length; i++) {
        char d = inner.charAt(i - 1);
        next[i] =
            c == '*'
                ? covered[i] || next[i - 1]
                : covered[i - 1] && (c == d || (c == '?' && d != '*'));
      }
      covered = next;
    }
    return covered[inner.length()];
  }

  @Override
  public String toString() {
    return role == Role.NODE
        ? "nodes " + names + "." + site
        : "a rendezvous" + (site.equals("*") ? "" : " of " + site);
  }
}
