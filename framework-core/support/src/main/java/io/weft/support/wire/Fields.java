package io.weft.support.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.NodeName;
import io.weft.VirtualAddresses;
import io.weft.internal.text.Text;
import java.net.Inet4Address;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Reads a message that {@link FieldWriter} wrote. Fields that nobody asks for are skipped, so a
 * later version can add optional ones.
 */
public final class Fields {
  private static final int FIRST_FIELD = 1;
  private static final int HEADER_BYTES = 3;

  /** Reads one item of a list. */
  public interface Decoder<T> {
    /** Returns what the item's fields say. */
    T decode(Fields item) throws ProtocolException;
  }

  private final byte[] message;

  private Fields(byte[] message) {
    this.message = message;
  }

  /** Checks that {@code message} consists of whole fields. The array is not copied. */
  public static Fields parse(byte[] message) throws ProtocolException {
    Fields fields = new Fields(message);
    int at = FIRST_FIELD;
    while (at + HEADER_BYTES <= message.length) {
      at = fields.end(at);
    }
    if (at != message.length) {
      throw new ProtocolException("a message of " + message.length + " bytes is cut short");
    }
    return fields;
  }

  /** Returns the message's type. */
  public int type() {
    return message[0] & 0xff;
  }

  /** Returns whether a field has that tag. */
  public boolean has(int tag) {
    return find(tag, FIRST_FIELD) >= 0;
  }

  /** Returns the first field with that tag, which must be there. */
  public byte[] bytes(int tag) throws ProtocolException {
    int at = find(tag, FIRST_FIELD);
    if (at < 0) {
      throw new ProtocolException("a message of type " + type() + " lacks field " + tag);
    }
    return value(at);
  }

  /** Returns a field as text. */
  public String text(int tag) throws ProtocolException {
    return new String(bytes(tag), UTF_8);
  }

  /** Returns a field as a number. */
  public long number(int tag) throws ProtocolException {
    byte[] value = bytes(tag);
    if (value.length != Long.BYTES) {
      throw new ProtocolException(
          "field " + tag + " of a message of type " + type() + " is not a number");
    }
    return ByteBuffer.wrap(value).getLong();
  }

  /** Returns a field as a full node name. */
  public NodeName nodeName(int tag) throws ProtocolException {
    try {
      return NodeName.parse(text(tag));
    } catch (IllegalArgumentException e) {
      throw new ProtocolException(Text.printable(Text.reason(e)));
    }
  }

  /** Returns a required field that holds the four bytes of a node's virtual address. */
  public Inet4Address virtualAddress(int tag) throws ProtocolException {
    byte[] value = bytes(tag);
    if (value.length == Integer.BYTES) {
      Inet4Address address = VirtualAddresses.fromInt(ByteBuffer.wrap(value).getInt());
      if (VirtualAddresses.contains(address)) {
        return address;
      }
    }
    throw new ProtocolException("field " + tag + " is not a virtual address");
  }

  /** Returns every field with that tag, in order. */
  public List<byte[]> all(int tag) {
    List<byte[]> values = new ArrayList<>();
    for (int at = find(tag, FIRST_FIELD); at >= 0; at = find(tag, end(at))) {
      values.add(value(at));
    }
    return values;
  }

  /** Returns every field with that tag as text, in order. */
  public List<String> texts(int tag) {
    List<String> texts = new ArrayList<>();
    for (byte[] value : all(tag)) {
      texts.add(new String(value, UTF_8));
    }
    return texts;
  }

  /** Reads every field with that tag as a message of its own, in order. */
  public <T> List<T> items(int tag, Decoder<T> decoder) throws ProtocolException {
    List<T> items = new ArrayList<>();
    for (byte[] value : all(tag)) {
      items.add(decoder.decode(parse(value)));
    }
    return items;
  }

  private int find(int tag, int from) {
    for (int at = from; at < message.length; at = end(at)) {
      if ((message[at] & 0xff) == tag) {
        return at;
      }
    }
    return -1;
  }

  private byte[] value(int at) {
    return Arrays.copyOfRange(message, at + HEADER_BYTES, end(at));
  }

  private int end(int at) {
    return at + HEADER_BYTES + ((message[at + 1] & 0xff) << 8 | (message[at + 2] & 0xff));
  }
}
