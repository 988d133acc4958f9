package io.weft.authority;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.weft.trust.Credential;
import io.weft.trust.Grant;
import io.weft.trust.Signatures;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.interfaces.EdECKey;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a grid's X.509 certificate, and their DER encoding after RFC 5280. BouncyCastle
 * writes the same bytes, but the JVM checks the signatures of its jars at every start, which takes
 * longer than all else in making a local grid.
 *
 * @param grant null for the root
 */
record CertificateWriter(
    BigInteger serial,
    X500Principal issuer,
    X500Principal subject,
    PublicKey key,
    Instant start,
    Instant end,
    @Nullable Grant grant) {
  private static final int BOOLEAN = 0x01;
  private static final int INTEGER = 0x02;
  private static final int BIT_STRING = 0x03;
  private static final int OCTET_STRING = 0x04;
  private static final int NULL = 0x05;
  private static final int OBJECT_IDENTIFIER = 0x06;
  private static final int UTC_TIME = 0x17;
  private static final int GENERALIZED_TIME = 0x18;
  private static final int SEQUENCE = 0x30;
  private static final int VERSION = 0xa0;
  private static final int EXTENSIONS = 0xa3;

  private static final String BASIC_CONSTRAINTS = "2.5.29.19";
  private static final String KEY_USAGE = "2.5.29.15";

  private static final byte[] TRUE = encode(BOOLEAN, new byte[] {-1});

  /** Two unused bits, then the bits of digitalSignature and keyCertSign. */
  private static final byte[] SIGNING_USAGE = encode(BIT_STRING, new byte[] {2, (byte) 0x84});

  /** Returns the certificate, signed with the issuer's key. */
  X509Certificate sign(PrivateKey signing) throws GeneralSecurityException {
    byte[] algorithm = algorithmOf(signing);
    byte[] signed =
        encode(
            SEQUENCE,
            encode(VERSION, integer(BigInteger.TWO)),
            integer(serial),
            algorithm,
            issuer.getEncoded(),
            encode(SEQUENCE, time(start), time(end)),
            subject.getEncoded(),
            key.getEncoded(),
            encode(EXTENSIONS, extensions()));
    Signature signer = Signature.getInstance(Signatures.algorithm(signing));
    signer.initSign(signing);
    signer.update(signed);
    byte[] whole =
        encode(SEQUENCE, signed, algorithm, encode(BIT_STRING, new byte[1], signer.sign()));
    return (X509Certificate)
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(whole));
  }

  private byte[] extensions() {
    // Below a ticket, which is the first link, come this many signers and one last link.
    int signersBelow = Credential.MAX_LINKS - (grant == null ? 1 : 2);
    byte[] constraints = encode(SEQUENCE, TRUE, integer(BigInteger.valueOf(signersBelow)));
    return encode(
        SEQUENCE,
        encode(SEQUENCE, identifier(BASIC_CONSTRAINTS), TRUE, encode(OCTET_STRING, constraints)),
        encode(SEQUENCE, identifier(KEY_USAGE), TRUE, encode(OCTET_STRING, SIGNING_USAGE)),
        grant == null
            ? new byte[0]
            : encode(
                SEQUENCE,
                identifier(Grant.OID),
                encode(OCTET_STRING, encode(OCTET_STRING, grant.encode()))));
  }

  private static byte[] algorithmOf(PrivateKey signing) throws GeneralSecurityException {
    String name =
        signing instanceof EdECKey edwards
            ? edwards.getParams().getName()
            : Signatures.algorithm(signing);
    return switch (name) {
      case "SHA256withECDSA" -> encode(SEQUENCE, identifier("1.2.840.10045.4.3.2"));
      case "SHA256withRSA" -> encode(SEQUENCE, identifier("1.2.840.113549.1.1.11"), encode(NULL));
      case "Ed25519" -> encode(SEQUENCE, identifier("1.3.101.112"));
      case "Ed448" -> encode(SEQUENCE, identifier("1.3.101.113"));
      default -> throw new GeneralSecurityException("cannot sign a certificate with " + name);
    };
  }

  /** Drops fractions of a second. The years from 1950 to 2049 are written with two digits. */
  private static byte[] time(Instant instant) {
    LocalDateTime utc = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
    String text = String.format(Locale.ROOT, "%tY%<tm%<td%<tH%<tM%<tSZ", utc);
    return utc.getYear() >= 1950 && utc.getYear() < 2050
        ? encode(UTC_TIME, text.substring(2).getBytes(US_ASCII))
        : encode(GENERALIZED_TIME, text.getBytes(US_ASCII));
  }

  private static byte[] integer(BigInteger value) {
    return encode(INTEGER, value.toByteArray());
  }

  /** Each arc is in base 128, and the first two share one number. */
  private static byte[] identifier(String dotted) {
    String[] arcs = dotted.split("\\.", -1);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int i = 1; i < arcs.length; i++) {
      BigInteger arc = new BigInteger(arcs[i]);
      if (i == 1) {
        arc = arc.add(BigInteger.valueOf(40 * Long.parseLong(arcs[0])));
      }
      for (int shift = Math.max(0, arc.bitLength() - 1) / 7 * 7; shift >= 0; shift -= 7) {
        out.write((arc.shiftRight(shift).intValue() & 0x7f) | (shift > 0 ? 0x80 : 0));
      }
    }
    return encode(OBJECT_IDENTIFIER, out.toByteArray());
  }

  /** Returns the tag, the length of the parts, and the parts. */
  private static byte[] encode(int tag, byte[]... parts) {
    int length = 0;
    for (byte[] part : parts) {
      length += part.length;
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    int lengthBytes = Math.ceilDiv(Integer.SIZE - Integer.numberOfLeadingZeros(length), Byte.SIZE);
    if (length < 0x80) {
      out.write(length);
    } else {
      out.write(0x80 | lengthBytes);
      for (int i = lengthBytes - 1; i >= 0; i--) {
        out.write(length >>> (Byte.SIZE * i));
      }
    }
    for (byte[] part : parts) {
      out.writeBytes(part);
    }
    return out.toByteArray();
  }
}
