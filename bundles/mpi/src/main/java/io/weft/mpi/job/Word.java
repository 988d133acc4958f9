package io.weft.mpi.job;

import io.weft.internal.text.Text;
import io.weft.support.wire.FieldWriter;
import io.weft.support.wire.Fields;
import java.net.ProtocolException;
import java.time.Duration;

/** What the stewards of a job tell each other. */
sealed interface Word {
  int VERSION = 2;

  /**
   * Up, first: the ranks that the sender answers for.
   *
   * @param partSize how many ranks the sender's part has, or 0 unless the sender is the first of it
   * @param launcher whether the sender will say {@link Finished}, and waits for {@link Done}
   */
  record Hello(Share share, int partSize, boolean launcher) implements Word {}

  /** Up: a rank has called Init. Down, once all have: each rank's place. */
  record Arrived(int rank, Place place) implements Word {}

  /** Up: a rank has called Finalize, or has ended well without Init. */
  record Left(int rank) implements Word {}

  /** Up: the sender has waited long enough for the job's parts, or for all ranks to arrive. */
  record Impatient(Duration waited, boolean forParts) implements Word {}

  /** Down: all ranks have left. */
  record Over() implements Word {}

  /** Up: all of a launcher's ranks have exited with status 0, and their output is written. */
  record Finished() implements Word {}

  /** Down, to launchers: all launchers have finished. */
  record Done() implements Word {}

  /** Both ways: the job has failed. */
  record Failed(Failure failure) implements Word {}

  /** Up: the connection to a rank broke. */
  record Lost(int rank, String reason) implements Word {}

  /** A type, then fields numbered from 1 in the order of the record's components. */
  static byte[] encode(Word word) {
    FieldWriter out =
        switch (word) {
          case Hello(Share share, int partSize, boolean launcher) ->
              new FieldWriter(1)
                  .number(0, VERSION)
                  .text(1, share.job())
                  .number(2, share.size())
                  .number(3, share.first())
                  .number(4, share.count())
                  .number(5, partSize)
                  .flag(6, launcher);
          case Arrived(int rank, Place place) ->
              new FieldWriter(2)
                  .number(1, rank)
                  .text(2, place.node())
                  .text(3, place.host())
                  .text(4, place.profile());
          case Left(int rank) -> new FieldWriter(3).number(1, rank);
          case Impatient(Duration waited, boolean forParts) ->
              new FieldWriter(4).number(1, waited.toMillis()).flag(2, forParts);
          case Finished() -> new FieldWriter(8);
          case Done() -> new FieldWriter(9);
          case Over() -> new FieldWriter(5);
          case Failed(Failure failure) ->
              new FieldWriter(6).number(1, failure.status()).text(2, cut(failure.message()));
          case Lost(int rank, String reason) ->
              new FieldWriter(7).number(1, rank).text(2, cut(reason));
        };
    return out.toBytes();
  }

  static Word decode(byte[] message) throws ProtocolException {
    Fields in = Fields.parse(message);
    try {
      return switch (in.type()) {
        case 1 -> hello(in);
        case 2 ->
            new Arrived(small(in, 1), new Place(in.nodeName(2).toString(), in.text(3), in.text(4)));
        case 3 -> new Left(small(in, 1));
        case 4 -> new Impatient(Duration.ofMillis(in.number(1)), in.has(2));
        case 5 -> new Over();
        case 6 -> new Failed(new Failure(small(in, 1), in.text(2)));
        case 7 -> new Lost(small(in, 1), in.text(2));
        case 8 -> new Finished();
        case 9 -> new Done();
        default -> throw new ProtocolException("a job has no message of type " + in.type());
      };
    } catch (IllegalArgumentException e) {
      throw new ProtocolException(Text.printable(Text.reason(e)));
    }
  }

  private static Hello hello(Fields in) throws ProtocolException {
    if (in.number(0) != VERSION) {
      throw new ProtocolException(
          "its parts speak versions %d and %d: use one release of Weft"
              .formatted(VERSION, in.number(0)));
    }
    return new Hello(
        new Share(in.text(1), small(in, 2), small(in, 3), small(in, 4)), small(in, 5), in.has(6));
  }

  private static int small(Fields in, int tag) throws ProtocolException {
    long number = in.number(tag);
    if (number < 0 || number > Integer.MAX_VALUE) {
      throw new ProtocolException("field " + tag + " is out of range: " + number);
    }
    return (int) number;
  }

  /** At three bytes a character, this many fit in a frame. */
  private static String cut(String text) {
    return text.substring(0, Math.min(text.length(), 16_000));
  }
}
