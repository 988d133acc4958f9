package io.weft.component.ucx;

import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.io.IOException;

/** One end of a connection: its id in the tags, and the address of its UCP worker. */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record UcxAddress(int id, byte[] worker) {
  private static final int ID = 1;
  private static final int WORKER = 2;

  byte[] encode() {
    return new FieldWriter(0).number(ID, id).bytes(WORKER, worker).toBytes();
  }

  static UcxAddress decode(byte[] bytes) throws IOException {
    Fields fields = Fields.parse(bytes);
    return new UcxAddress((int) fields.number(ID), fields.bytes(WORKER));
  }
}
