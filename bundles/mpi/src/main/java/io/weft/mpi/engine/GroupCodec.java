package io.weft.mpi.engine;

import io.weft.internal.text.Text;
import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.job.RankLocation;
import io.weft.mpi.p2p.EngineLimits;
import io.weft.mpi.p2p.PeerGroup;
import io.weft.mpi.p2p.RankPeer;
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
 * Encodes the message in which a leader tells its group about the two groups of a new
 * intercommunicator.
 *
 * <pre>
 * int error class    then a message, or two groups
 * group: int size, and for each rank: node, host, profile, int mailbox
 * </pre>
 */
public final class GroupCodec {
  private static final int MAX_MESSAGE_CHARS = 4096;

  private interface Writing {
    void to(DataOutputStream out) throws IOException;
  }

  private GroupCodec() {}

  /** Exchanges groups with the other leader, and returns both, or why that failed. */
  static byte[] exchange(PeerGroup ours, UnaryOperator<byte[]> swap) {
    byte[] mine =
        bytes(
            out -> {
              out.writeInt(ours.peers().size());
              for (int rank = 0; rank < ours.peers().size(); rank++) {
                RankLocation location = ours.peers().get(rank).location();
                out.writeUTF(location.node());
                out.writeUTF(location.host());
                out.writeUTF(location.profile());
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
            out.writeUTF(reason.substring(0, Math.min(reason.length(), MAX_MESSAGE_CHARS)));
          });
    }
  }

  /** Returns this group and the other one, or throws the leader's error. */
  public static List<PeerGroup> read(MpiEngine engine, byte[] encoded) {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(encoded));
    try {
      ErrorClass outcome = ErrorClass.of(in.readInt());
      if (outcome != ErrorClass.SUCCESS) {
        throw new Fault(outcome, in.readUTF());
      }
      return List.of(readGroup(engine, in), readGroup(engine, in));
    } catch (IOException | IllegalArgumentException e) {
      throw new Fault(
          ErrorClass.OTHER, "the other group's list of ranks is malformed: " + Text.reason(e), e);
    }
  }

  private static PeerGroup readGroup(MpiEngine engine, DataInputStream in) throws IOException {
    int size = in.readInt();
    if (size < 1 || size > EngineLimits.MAX_RANKS) {
      throw new ProtocolException("it has " + size + " ranks");
    }
    List<RankPeer> peers = new ArrayList<>();
    int[] mailboxes = new int[size];
    for (int rank = 0; rank < size; rank++) {
      peers.add(engine.peers.peer(new RankLocation(in.readUTF(), in.readUTF(), in.readUTF())));
      mailboxes[rank] = in.readInt();
    }
    return new PeerGroup(List.copyOf(peers), mailboxes);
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
