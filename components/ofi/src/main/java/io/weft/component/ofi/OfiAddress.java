package io.weft.component.ofi;

import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;

/**
 * The address that one end sends to the other: its provider, its IP address if any, the name of its
 * endpoint, its domain, and the ID of the connection among those that share the endpoint.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record OfiAddress(String provider, byte[] ip, byte[] name, String domain, long id) {
  /** No provider's names are longer, and one reads as many bytes as its own have. */
  static final int MAX_NAME_BYTES = 512;

  private static final int TYPE = 1;
  private static final int PROVIDER = 1;
  private static final int IP = 2;
  private static final int NAME = 3;
  private static final int DOMAIN = 4;
  private static final int ID = 5;

  byte[] encode() {
    return new FieldWriter(TYPE)
        .text(PROVIDER, provider)
        .bytes(IP, ip)
        .bytes(NAME, name)
        .text(DOMAIN, domain)
        .number(ID, id)
        .toBytes();
  }

  static OfiAddress decode(byte[] bytes) throws ProtocolException {
    Fields in = Fields.parse(bytes);
    long id = in.number(ID);
    if (id < 0 || id >= OfiWorker.CONNECTION_IDS || in.bytes(NAME).length > MAX_NAME_BYTES) {
      throw new ProtocolException("the peer offered a malformed name or connection ID");
    }
    return new OfiAddress(
        Text.printable(in.text(PROVIDER)), in.bytes(IP), in.bytes(NAME), in.text(DOMAIN), id);
  }
}
