package io.weft.mpi.job;

import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;
import java.time.Duration;

/**
 * A message between the coordinators of a job. "Up" is towards the root, and "down" away from it.
 */
sealed interface JobMessage {
  int VERSION = 2;

  CoordinatorConnection.Codec<JobMessage> CODEC =
      new CoordinatorConnection.Codec<>(JobMessage::encode, JobMessage::decode);

  /**
   * Up, first: the ranks that the sender is responsible for.
   *
   * @param partSize how many ranks the sender's part has, or 0 unless the sender is the first of it
   * @param launcher whether the sender will say {@link Finished}, and waits for {@link AllFinished}
   */
  record Hello(RankRange range, int partSize, boolean launcher) implements JobMessage {}

  /** Up: a rank has called Init. Down, once all have: each rank's location. */
  record Initialized(int rank, RankLocation location) implements JobMessage {}

  /** Up: a rank has called Finalize, or has ended well without Init. */
  record Finalized(int rank) implements JobMessage {}

  /** Up: the sender has waited long enough for the job's parts, or for all ranks to call Init. */
  record TimedOut(Duration waited, boolean forParts) implements JobMessage {}

  /** Down: all ranks have finalized. */
  record AllFinalized() implements JobMessage {}

  /** Up: all of a launcher's ranks have exited with status 0, and their output is written. */
  record Finished() implements JobMessage {}

  /** Down, to launchers: all launchers have finished. */
  record AllFinished() implements JobMessage {}

  /** Both ways: the job has failed. */
  record Failed(JobFailure failure) implements JobMessage {}

  /** Up: the connection to a rank broke. */
  record Lost(int rank, String reason) implements JobMessage {}

  /** A type, then fields numbered from 1 in the order of the record's components. */
  static byte[] encode(JobMessage message) {
    FieldWriter out =
        switch (message) {
          case Hello(RankRange range, int partSize, boolean launcher) ->
              new FieldWriter(1)
                  .number(0, VERSION)
                  .text(1, range.job())
                  .number(2, range.size())
                  .number(3, range.first())
                  .number(4, range.count())
                  .number(5, partSize)
                  .flag(6, launcher);
          case Initialized(int rank, RankLocation location) ->
              new FieldWriter(2)
                  .number(1, rank)
                  .text(2, location.node())
                  .text(3, location.host())
                  .text(4, location.profile());
          case Finalized(int rank) -> new FieldWriter(3).number(1, rank);
          case TimedOut(Duration waited, boolean forParts) ->
              new FieldWriter(4).number(1, waited.toMillis()).flag(2, forParts);
          case Finished() -> new FieldWriter(8);
          case AllFinished() -> new FieldWriter(9);
          case AllFinalized() -> new FieldWriter(5);
          case Failed(JobFailure failure) ->
              new FieldWriter(6).number(1, failure.status()).text(2, truncate(failure.message()));
          case Lost(int rank, String reason) ->
              new FieldWriter(7).number(1, rank).text(2, truncate(reason));
        };
    return out.toBytes();
  }

  static JobMessage decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    try {
      return switch (in.type()) {
        case 1 -> hello(in);
        case 2 ->
            new Initialized(
                intField(in, 1),
                new RankLocation(in.nodeName(2).toString(), in.text(3), in.text(4)));
        case 3 -> new Finalized(intField(in, 1));
        case 4 -> new TimedOut(Duration.ofMillis(in.number(1)), in.has(2));
        case 5 -> new AllFinalized();
        case 6 -> new Failed(new JobFailure(intField(in, 1), in.text(2)));
        case 7 -> new Lost(intField(in, 1), in.text(2));
        case 8 -> new Finished();
        case 9 -> new AllFinished();
        default -> throw new ProtocolException("a job has no message of type " + in.type());
      };
    } catch (IllegalArgumentException e) {
      throw new ProtocolException(Text.printable(Text.reason(e)));
    }
  }

  private static Hello hello(Fields in) throws ProtocolException {
    if (in.number(0) != VERSION) {
      throw new ProtocolException(
          "its parts speak versions %s and %s: use one release of Weft"
              .formatted(VERSION, in.number(0)));
    }
    return new Hello(
        new RankRange(in.text(1), intField(in, 2), intField(in, 3), intField(in, 4)),
        intField(in, 5),
        in.has(6));
  }

  private static int intField(Fields in, int tag) throws ProtocolException {
    long number = in.number(tag);
    if (number < 0 || number > Integer.MAX_VALUE) {
      throw new ProtocolException("field " + tag + " is out of range: " + number);
    }
    return (int) number;
  }

  /** At three bytes a character, this many fit in a frame. */
  private static String truncate(String text) {
    return text.substring(0, Math.min(text.length(), 16_000));
  }
}
