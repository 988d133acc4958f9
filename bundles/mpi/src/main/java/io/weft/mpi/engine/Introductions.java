package io.weft.mpi.engine;

import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.RankLocation;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * What a leader tells its group about the two groups of a new intercommunicator.
 *
 * <pre>
 * int error class    then a message, or two rosters
 * roster: int size, and for each rank: node, host, profile, int mailbox
 * </pre>
 */
final class Introductions {
  private static final int MOST_MESSAGE_CHARS = 4096;

  private interface Writing {
    void to(DataOutputStream out) throws IOException;
  }

  private Introductions() {}

  /** Swaps rosters with the other leader, and returns both, or why that failed. */
  static byte[] trade(Roster ours, UnaryOperator<byte[]> swap) {
    byte[] mine =
        bytes(
            out -> {
              out.writeInt(ours.peers().size());
              for (int rank = 0; rank < ours.peers().size(); rank++) {
                RankLocation place = ours.peers().get(rank).place();
                out.writeUTF(place.node());
                out.writeUTF(place.host());
                out.writeUTF(place.profile());
                out.writeInt(ours.mailboxes()[rank]);
              }
            });
    try {
      byte[] theirs = swap.apply(mine);
      return bytes(
          out -> {
            out.writeInt(ErrorClass.SUCCESS.code());
            out.write(mine);
            out.write(theirs);
          });
    } catch (Fault fault) {
      String reason = Text.reason(fault);
      return bytes(
          out -> {
            out.writeInt(fault.errorClass().code());
            out.writeUTF(reason.substring(0, Math.min(reason.length(), MOST_MESSAGE_CHARS)));
          });
    }
  }

  /** Returns this group's roster and the other one's, or throws what the leader met. */
  static List<Roster> read(Engine engine, byte[] news) {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(news));
    try {
      ErrorClass outcome = ErrorClass.of(in.readInt());
      if (outcome != ErrorClass.SUCCESS) {
        throw new Fault(outcome, in.readUTF());
      }
      return List.of(roster(engine, in), roster(engine, in));
    } catch (IOException | IllegalArgumentException e) {
      throw new Fault(
          ErrorClass.OTHER, "the other group's list of ranks is malformed: " + Text.reason(e), e);
    }
  }

  private static Roster roster(Engine engine, DataInputStream in) throws IOException {
    int size = in.readInt();
    if (size < 1 || size > Limits.MOST_RANKS) {
      throw new ProtocolException("it has " + size + " ranks");
    }
    List<Peer> peers = new ArrayList<>();
    int[] mailboxes = new int[size];
    for (int rank = 0; rank < size; rank++) {
      peers.add(engine.peers.peer(new RankLocation(in.readUTF(), in.readUTF(), in.readUTF())));
      mailboxes[rank] = in.readInt();
    }
    return new Roster(List.copyOf(peers), mailboxes);
  }

  private static byte[] bytes(Writing writing) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      writing.to(new DataOutputStream(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
