package io.weft.cli.transfer;

import io.weft.cli.transfer.TransferMessage.Held;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;

/** The files of a listing that the receiver may already have in full or in part, by index. */
final class ExistingFiles {

  final BitSet whole = new BitSet();
  final BitSet partial = new BitSet();

  void add(Held held) {
    (held.whole() ? whole : partial).set(held.index());
  }

  void writeTo(TransferChannel channel) throws IOException {
    for (boolean all : List.of(true, false)) {
      BitSet set = all ? whole : partial;
      for (int index = set.nextSetBit(0); index >= 0; index = set.nextSetBit(index + 1)) {
        channel.write(new Held(index, all));
      }
    }
  }
}
