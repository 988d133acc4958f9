package io.weft.internal.text;

import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.XmlStreamReader;

/** Decodes the files that users save. Commons IO finds the encoding. */
// The constructors exist in every release, and a program may bring an older one of its own.
@SuppressWarnings("deprecation")
public final class TextFiles {
  /** Stands for bytes that are not a character in the file's encoding. */
  public static final char UNREADABLE = '\uFFFD';

  /** The byte order marks of UTF-16, and how an XML file in UTF-16 starts if it has no mark. */
  private static final ByteOrderMark[] SIGNATURES = {
    ByteOrderMark.UTF_16BE,
    ByteOrderMark.UTF_16LE,
    new ByteOrderMark("UTF-16BE", 0),
    new ByteOrderMark("UTF-16LE", '<', 0),
    new ByteOrderMark("UTF-16LE", ' ', 0),
    new ByteOrderMark("UTF-16LE", '\t', 0),
    new ByteOrderMark("UTF-16LE", '\r', 0),
    new ByteOrderMark("UTF-16LE", '\n', 0)
  };

  private TextFiles() {}

  /** Decodes UTF-8 or UTF-16, and drops byte order marks. */
  public static String decode(byte[] file) {
    try (var in = new BOMInputStream(new ByteArrayInputStream(file), true, SIGNATURES.clone())) {
      return IOUtils.toString(
              in, Charset.forName(requireNonNullElse(in.getBOMCharsetName(), "UTF-8")))
          .replace("\uFEFF", "");
    } catch (IOException e) {
      throw new UncheckedIOException("an array cannot fail to be read", e);
    }
  }

  /**
   * Decodes an XML file. Editors change a file's encoding and leave its declaration as it was, so
   * the declaration counts only for a file that is not valid Unicode.
   */
  public static String decodeXml(byte[] file) {
    String text = decode(file);
    if (text.indexOf(UNREADABLE) < 0) {
      return text;
    }
    try (var in = new XmlStreamReader(new ByteArrayInputStream(file))) {
      return IOUtils.toString(in).replace("\uFEFF", "");
    } catch (IOException unknownEncoding) {
      return text;
    }
  }
}
