package io.weft.component.resume;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.fuzz.Playback;
import java.nio.ByteBuffer;

/** Feeds frames to a stream that is being read and written. */
public final class ResumeProbe {
  private ResumeProbe() {}

  public static void read(byte[] input) throws Exception {
    ResumableStream stream = new ResumableStream(1 << 20);
    ResumableStream.PathChannel channel = stream.newChannel();
    stream.write(ByteBuffer.allocate(100));
    Playback.frames(
        input,
        channel,
        _ -> {
          stream.write(ByteBuffer.allocate(10));
          channel.fill(ByteBuffer.allocate(100));
          stream.inbox.read(ByteBuffer.allocate(16));
          assertTrue(stream.inbox.received() <= input.length);
        });
  }
}
