package io.weft.site;

import io.weft.ConfigException;
import io.weft.internal.text.Text;
import io.weft.internal.text.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParserFactory;
import org.jspecify.annotations.Nullable;
import org.xml.sax.Attributes;
import org.xml.sax.InputSource;
import org.xml.sax.Locator;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.XMLReader;
import org.xml.sax.ext.DefaultHandler2;
import org.xml.sax.helpers.LocatorImpl;

/**
 * Parses XML into {@link XmlElement}s with line numbers. It loads no DTD and no external entity.
 */
final class XmlParser extends DefaultHandler2 {
  static final int MAX_BYTES = 1 << 20;

  /** A valid file is three deep. More is parsed so that nested layers get their own error. */
  private static final int MAX_DEPTH = 16;

  /** Text that was copied from a web page has these for spaces. */
  private static final char NO_BREAK_SPACE = '\u00A0';

  /** Each rule is compared with those above it, and each connection goes through them. */
  private static final int MAX_ELEMENTS = 4096;

  private static final Pattern CURLY_QUOTE =
      Pattern.compile("=\\s*[\\u2018-\\u201e\\u00ab]|[\\u2019\\u201d\\u00bb]\\s*/?>");

  private final ErrorCollector errors;
  private final String[] lines;

  /** XML allows nothing before its declaration, so the parser is not shown leading blank lines. */
  private final int skippedLines;

  private final List<XmlElement> roots = new ArrayList<>();
  private final Deque<XmlElement> open = new ArrayDeque<>();
  private final StringBuilder pendingText = new StringBuilder();
  private Locator locator = new LocatorImpl();
  private int lastMarkupLine = 1;
  private int elements;

  private XmlParser(String text, ErrorCollector errors) {
    this.errors = errors;
    lines = text.split("\n", -1);
    int blank = 0;
    while (lines[blank].isBlank()) {
      blank++;
    }
    skippedLines = blank;
  }

  static byte[] readBytes(Path file) throws ConfigException {
    String reason;
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length <= MAX_BYTES) {
        return bytes;
      }
      reason = "it is larger than the limit of 1 MiB";
    } catch (NoSuchFileException e) {
      reason = "there is no such file";
    } catch (AccessDeniedException e) {
      reason = "permission denied";
    } catch (IOException e) {
      reason = Files.isDirectory(file) ? "it is a folder" : Text.reason(e);
    }
    throw new ConfigException(Text.printable(file + ": cannot read the site file: " + reason));
  }

  /** Returns the root. Errors that leave the tree whole are only recorded. */
  static XmlElement parse(byte[] bytes, ErrorCollector errors) throws ConfigException {
    return parse(TextFiles.decodeXml(bytes), errors);
  }

  /** Does the same for a file that is decoded already. */
  static XmlElement parse(String file, ErrorCollector errors) throws ConfigException {
    String text = file.replace("\r\n", "\n").replace('\r', '\n').replace(NO_BREAK_SPACE, ' ');
    if (text.isBlank()) {
      throw errors.fatal(1, "the file is empty; the least site file is <site/>");
    }
    XmlParser parser = new XmlParser(text, errors);
    try {
      XMLReader reader = SAXParserFactory.newDefaultInstance().newSAXParser().getXMLReader();
      reader.setContentHandler(parser);
      reader.setErrorHandler(parser);
      reader.setEntityResolver(parser);
      reader.setProperty("http://xml.org/sax/properties/lexical-handler", parser);
      reader.parse(new InputSource(new StringReader(text.strip())));
      return parser.roots.getFirst();
    } catch (SAXParseException e) {
      int line = Math.max(1, e.getLineNumber()) + parser.skippedLines;
      // What the parser takes for an entity's name may be the rest of a password with an & in it.
      throw errors.fatal(
          line,
          "bad XML: "
              + Text.reason(e).replaceAll(".*\\bentity\\b.*\"[^\"]+\".*", "write & as &amp;")
              + (CURLY_QUOTE.matcher(text).find()
                  ? " The file has curly quotes; write \" for each."
                  : ""));
    } catch (SAXException | IOException e) {
      throw errors.fatal(parser.line(), Text.reason(e));
    } catch (ParserConfigurationException e) {
      throw new IllegalStateException("the JDK has no XML parser", e);
    }
  }

  @Override
  public void setDocumentLocator(Locator newLocator) {
    locator = newLocator;
  }

  /** Called before any declaration inside the DOCTYPE is read, or anything fetched. */
  @Override
  public void startDTD(String name, @Nullable String publicId, @Nullable String systemId)
      throws SAXException {
    throw new SAXException("a site file takes no DOCTYPE and no entities; remove the DOCTYPE");
  }

  @Override
  public InputSource resolveEntity(
      @Nullable String name, @Nullable String publicId, @Nullable String base, String systemId)
      throws SAXException {
    throw new SAXException("a site file takes no external entities");
  }

  @Override
  public void startElement(String uri, String localName, String tag, Attributes attributes)
      throws SAXException {
    if (open.size() == MAX_DEPTH) {
      throw new SAXException("elements are nested over " + MAX_DEPTH + " deep; is a / missing?");
    }
    if (++elements > MAX_ELEMENTS) {
      throw new SAXException(
          "the file has over " + MAX_ELEMENTS + " elements, which is the limit; use patterns");
    }
    int first = firstLineOf(tag);
    endText();
    String name = lowerCase(tag.substring(tag.indexOf(':') + 1));
    XmlElement element = new XmlElement(name, first, values(attributes, first), new ArrayList<>());
    (open.isEmpty() ? roots : open.getFirst().children()).add(element);
    open.push(element);
  }

  /** The parser tells only where a tag ends, and reports no spaces outside the root. */
  private int firstLineOf(String tag) {
    int first = Math.min(line(), lastMarkupLine + lineFeeds(pendingText.length()));
    while (open.isEmpty() && first < line() && !lines[first - 1].contains("<" + tag)) {
      first++;
    }
    return first;
  }

  private Map<String, XmlElement.Value> values(Attributes attributes, int firstLine) {
    Map<String, XmlElement.Value> values = new LinkedHashMap<>();
    int line = firstLine;
    for (int i = 0; i < attributes.getLength(); i++) {
      String written = attributes.getQName(i);
      while (line < line() && !lines[line - 1].replace(" ", "").contains(written + "=")) {
        line++;
      }
      String name = lowerCase(written);
      if (name.equals("xmlns") || isForOtherTools(name)) {
        continue;
      }
      String text = attributes.getValue(i).strip();
      if (text.indexOf(TextFiles.UNREADABLE) >= 0) {
        errors.add(line, "the value of " + name + " is not UTF-8; save the file as UTF-8");
      }
      if (values.putIfAbsent(name, new XmlElement.Value(text, line)) != null) {
        errors.add(line, "the attribute " + name + " is given twice; remove one");
      }
    }
    return values;
  }

  private static boolean isForOtherTools(String attribute) {
    return attribute.startsWith("xmlns:")
        || attribute.startsWith("xml:")
        || attribute.startsWith("xsi:")
        || attribute.endsWith("schemalocation");
  }

  @Override
  public void endElement(String uri, String localName, String tag) {
    endText();
    open.pop();
  }

  @Override
  public void characters(char[] characters, int start, int length) {
    pendingText.append(characters, start, length);
  }

  @Override
  public void comment(char[] characters, int start, int length) {
    endText();
  }

  @Override
  public void processingInstruction(String target, String data) {
    endText();
  }

  /** Called at the end of each piece of markup, for the text that came before it. */
  private void endText() {
    String text = pendingText.toString();
    if (!text.isBlank()) {
      errors.add(
          lastMarkupLine + lineFeeds(text.length() - text.stripLeading().length()),
          "stray text %s in %s; values go in attributes, layers are elements, and remarks go in <!-- -->"
              .formatted(
                  ErrorPhrases.quote(text.strip().replaceAll("\\s+", " ")), open.getFirst().tag()));
    }
    pendingText.setLength(0);
    lastMarkupLine = line();
  }

  private int lineFeeds(int pendingChars) {
    return (int) pendingText.chars().limit(pendingChars).filter(c -> c == '\n').count();
  }

  private int line() {
    return Math.clamp(locator.getLineNumber() + skippedLines, 1, lines.length);
  }

  private static String lowerCase(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
