package io.weft.cli.job;

import io.weft.NodeName;
import io.weft.mpi.job.CoordinatorConnection;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;

/** A message between a job's launcher and one of its other parts. */
sealed interface PartMessage {
  int VERSION = 1;

  /** At three bytes a character, this many fit in a frame. */
  int MAX_TEXT_CHARS = 16_000;

  CoordinatorConnection.Codec<PartMessage> CODEC =
      new CoordinatorConnection.Codec<>(PartMessage::encode, PartMessage::decode);

  /**
   * From a part, first.
   *
   * @param hostId the same for parts that share a host
   * @param hostName the host's real name, for people
   * @param bases the folders in which the part can make the job's
   */
  record Hello(String hostId, String hostName, int slots, List<String> bases)
      implements PartMessage {}

  /** To a part: it is in the job. It is idle if another part already offers its host. */
  record Welcome(NodeName launcher, boolean idle) implements PartMessage {}

  /** From a part: it has waited long enough for the others. */
  record TimedOut(Duration waited) implements PartMessage {}

  /** Request: make the job's folder here, in place of any earlier one. */
  record MakeFolder(String base, String name) implements PartMessage {}

  /** To a part: one of the job's hosts, in order. */
  record AddHost(JobHost host) implements PartMessage {}

  /** Request: start the virtual network among those hosts. */
  record StartNetwork() implements PartMessage {}

  /** Request: accept the launcher's commands. */
  record StartExec(boolean oneLan) implements PartMessage {}

  /** Request: end the job's processes, and deliver what they sent. */
  record Stop() implements PartMessage {}

  /** From a part: the answer to a request. The problem is empty if it was carried out. */
  record Reply(String problem) implements PartMessage {}

  /** To a part, last: the status with which to exit, and why unless it is 0. */
  record End(int status, String reason) implements PartMessage {}

  /** A type, then fields numbered from 1 in the order of the record's components. */
  static byte[] encode(PartMessage message) {
    FieldWriter out =
        switch (message) {
          case Hello(String hostId, String hostName, int slots, List<String> bases) -> {
            FieldWriter hello =
                new FieldWriter(1)
                    .number(0, VERSION)
                    .text(1, hostId)
                    .text(2, hostName)
                    .number(3, slots);
            bases.forEach(base -> hello.text(4, base));
            yield hello;
          }
          case Welcome(NodeName launcher, boolean idle) ->
              new FieldWriter(2).text(1, launcher.toString()).flag(2, idle);
          case TimedOut(Duration waited) -> new FieldWriter(3).number(1, waited.toMillis());
          case MakeFolder(String base, String name) ->
              new FieldWriter(4).text(1, base).text(2, name);
          case AddHost(JobHost host) ->
              new FieldWriter(5)
                  .text(1, host.node().toString())
                  .text(2, host.owner())
                  .number(3, host.slots());
          case StartNetwork() -> new FieldWriter(6);
          case StartExec(boolean oneLan) -> new FieldWriter(7).flag(1, oneLan);
          case Stop() -> new FieldWriter(8);
          case Reply(String problem) -> new FieldWriter(9).text(1, truncate(problem));
          case End(int status, String reason) ->
              new FieldWriter(10).number(1, status).text(2, truncate(reason));
        };
    return out.toBytes();
  }

  static PartMessage decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    return switch (in.type()) {
      case 1 -> {
        if (in.number(0) != VERSION) {
          throw new ProtocolException(
              "the job's parts speak versions %s and %s: use one release of Weft"
                  .formatted(VERSION, in.number(0)));
        }
        yield new Hello(in.text(1), in.text(2), number(in, 3, 1, JobHost.MAX_SLOTS), in.texts(4));
      }
      case 2 -> new Welcome(in.nodeName(1), in.has(2));
      case 3 -> new TimedOut(Duration.ofMillis(in.number(1)));
      case 4 -> new MakeFolder(in.text(1), in.text(2));
      case 5 ->
          new AddHost(new JobHost(in.nodeName(1), in.text(2), number(in, 3, 1, JobHost.MAX_SLOTS)));
      case 6 -> new StartNetwork();
      case 7 -> new StartExec(in.has(1));
      case 8 -> new Stop();
      case 9 -> new Reply(in.text(1));
      case 10 -> new End(number(in, 1, 0, 255), in.text(2));
      default -> throw new ProtocolException("a job has no message of type " + in.type());
    };
  }

  private static int number(Fields in, int tag, int min, int max) throws ProtocolException {
    long number = in.number(tag);
    if (number < min || number > max) {
      throw new ProtocolException(
          "field %s is %s: expected %s to %s".formatted(tag, number, min, max));
    }
    return (int) number;
  }

  private static String truncate(String text) {
    return text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS));
  }
}
