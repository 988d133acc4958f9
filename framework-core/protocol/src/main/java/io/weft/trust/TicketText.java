package io.weft.trust;

import io.weft.ConfigException;
import io.weft.internal.files.SecretFiles;
import io.weft.internal.text.Text;
import io.weft.internal.text.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Pattern;
import java.util.zip.CRC32;

/**
 * Converts between a ticket's bytes and its one-line text form, and tolerates what pasting and
 * saving add. No error message quotes anything that may be part of a ticket.
 */
final class TicketText {
  static final int MAX_CHARS = 64 * 1024;

  private static final String PREFIX = "weft1.";
  private static final String QUOTES =
      "\"'`\u2018\u2019\u201c\u201d\u201a\u201e\u00ab\u00bb\u2039\u203a<>";

  /** Half of each character in UTF-16, a quote in an older encoding, and the end of a DOS file. */
  private static final String STRAY_CHARACTERS = "\0\ufffd\u001a";

  /** How a shell and quoted-printable mail continue a line. */
  private static final Pattern CONTINUATION = Pattern.compile("[\\\\=](?=[\r\n])");

  private static final String HOW_TO_GET_ONE =
      "Whoever runs the grid makes one with `weft invite SITE --grid DIR`; give its file with"
          + " --ticket or WEFT_TICKET. `weft init --ssh HOST` makes a grid of your own";

  private TicketText() {}

  static String wrap(byte[] content) {
    ByteBuffer checked = ByteBuffer.allocate(content.length + Integer.BYTES);
    checked.put(content).putInt(checksum(content));
    return PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(checked.array());
  }

  /** Returns the bytes of the ticket that is given as text or as the path of a file. */
  static byte[] load(String ticketOrPath) throws ConfigException {
    if (ticketOrPath.length() > MAX_CHARS) {
      throw tooLong("the text given as a ticket");
    }
    String line = clean(ticketOrPath);
    if (line.isEmpty() || (resemblesTicket(line) && !exists(ticketOrPath))) {
      return unwrap(line, "the text given as a ticket");
    }
    String file = Text.printable(ticketOrPath);
    byte[] content = fromFile(read(ticketOrPath, file), "the ticket file " + file);
    // Last, so that nobody is told to chmod a file that holds no ticket.
    SecretFiles.checkPrivate(Path.of(ticketOrPath), "ticket");
    return content;
  }

  static byte[] fromFile(byte[] saved, String source) throws ConfigException {
    return unwrap(clean(TextFiles.decode(saved)), source);
  }

  /** Also true of a ticket that has lost its start or end, which must not be shown as a path. */
  private static boolean resemblesTicket(String line) {
    return (line.length() > 64 && line.indexOf('/') < 0 && line.indexOf('\\') < 0)
        || Pattern.compile("(?i)^weft[0-9]+\\.[\\w-]{16,}$|weft[0-9]+\\.[\\w-]{48}")
            .matcher(line)
            .find();
  }

  private static boolean exists(String path) {
    try {
      return Files.exists(Path.of(path));
    } catch (InvalidPathException notAPath) {
      return false;
    }
  }

  private static byte[] read(String path, String shown) throws ConfigException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(Path.of(path))) {
      bytes = in.readNBytes(MAX_CHARS + 1);
    } catch (InvalidPathException e) {
      throw new ConfigException(
          "cannot read the ticket file %s: this process's locale cannot spell that name; set LC_ALL=C.UTF-8"
              .formatted(shown),
          e);
    } catch (NoSuchFileException e) {
      throw new ConfigException("there is no ticket file " + shown + ". " + HOW_TO_GET_ONE);
    } catch (IOException e) {
      if (Files.isDirectory(Path.of(path))) {
        throw new ConfigException(
            ("%s is a folder, not a ticket. If it holds a grid, make a node's ticket with `weft"
                    + " invite SITE --grid %s`; that of the rendezvous is rendezvous.ticket in it")
                .formatted(shown, shown),
            e);
      }
      String reason = Text.printable(Text.fileReason(e));
      throw new ConfigException("cannot read the ticket file " + shown + ": " + reason, e);
    }
    if (bytes.length > MAX_CHARS) {
      throw tooLong("the ticket file " + shown);
    }
    return bytes;
  }

  /** Drops what editors, shells and mail clients add. None of it is in a ticket's alphabet. */
  private static String clean(String saved) {
    String text = CONTINUATION.matcher(saved).replaceAll("");
    StringBuilder line = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (!Character.isWhitespace(c)
          && !Character.isSpaceChar(c)
          && Character.getType(c) != Character.FORMAT
          && QUOTES.indexOf(c) < 0
          && STRAY_CHARACTERS.indexOf(c) < 0) {
        line.append(c);
      }
    }
    return line.toString();
  }

  private static byte[] unwrap(String line, String source) throws ConfigException {
    if (line.isEmpty()) {
      throw new ConfigException(source + " is empty. " + HOW_TO_GET_ONE);
    }
    if (line.indexOf(PREFIX, 1) > 0) {
      throw new ConfigException(
          source
              + (line.startsWith(PREFIX)
                  ? " holds more than one ticket"
                  : " has other text before the ticket")
              + "; keep only the part from one \""
              + PREFIX
              + "\" to its end");
    }
    if (!line.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
      throw new ConfigException(
          Pattern.compile("weft[0-9]+\\.").matcher(line).lookingAt()
              ? source + " has a format that this version cannot read; upgrade Weft"
              : source + " does not start with \"" + PREFIX + "\", as every ticket does");
    }
    byte[] checked;
    try {
      checked = Base64.getUrlDecoder().decode(line.substring(PREFIX.length()));
    } catch (IllegalArgumentException quotesTheText) {
      throw damaged(source);
    }
    int length = checked.length - Integer.BYTES;
    byte[] content = Arrays.copyOf(checked, Math.max(length, 0));
    if (length <= 0 || ByteBuffer.wrap(checked).getInt(length) != checksum(content)) {
      throw damaged(source);
    }
    return content;
  }

  private static ConfigException damaged(String source) {
    return new ConfigException(
        source + " is cut short or mistyped; copy the whole ticket again, and nothing else");
  }

  private static ConfigException tooLong(String source) {
    return new ConfigException(source + " is too long: the limit is " + MAX_CHARS + " characters");
  }

  private static int checksum(byte[] content) {
    CRC32 crc = new CRC32();
    crc.update(content);
    return (int) crc.getValue();
  }
}
