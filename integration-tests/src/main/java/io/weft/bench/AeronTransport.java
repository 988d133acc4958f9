package io.weft.bench;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.agrona.CloseHelper;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.SleepingMillisIdleStrategy;
import org.jspecify.annotations.Nullable;

/**
 * Aeron IPC for messages of 8 bytes: exclusive publications, {@code tryClaim}, and a busy spin on
 * the image. The media driver is in the server and sleeps, since both cores are taken.
 */
final class AeronTransport implements Transport {
  static final List<String> JVM_OPTIONS =
      List.of(
          "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
          "-Dagrona.disable.bounds.checks=true");

  /** The driver moves the window every millisecond, and half a term lasts for several. */
  private static final String CHANNEL = "aeron:ipc?term-length=4m|sparse=false";

  private static final int TO_SERVER = 1;
  private static final int TO_CLIENT = 2;

  private final String directory;
  private @Nullable MediaDriver driver;

  AeronTransport(Path folder) {
    directory = folder.resolve("aeron").toString();
  }

  @Override
  public String listen() {
    driver =
        MediaDriver.launch(
            new MediaDriver.Context()
                .aeronDirectoryName(directory)
                .dirDeleteOnStart(true)
                .dirDeleteOnShutdown(true)
                .threadingMode(ThreadingMode.SHARED)
                .sharedIdleStrategy(new SleepingMillisIdleStrategy(1)));
    return directory;
  }

  @Override
  public Wire accept() {
    return new AeronWire(directory, TO_CLIENT, TO_SERVER);
  }

  @Override
  public Wire connect(String address) {
    return new AeronWire(address, TO_SERVER, TO_CLIENT);
  }

  @Override
  public void close() {
    CloseHelper.close(driver);
  }

  private static final class AeronWire implements Wire, FragmentHandler {
    private final Aeron aeron;
    private final ExclusivePublication out;
    private final Image in;
    private final BufferClaim claim = new BufferClaim();
    private long received;

    AeronWire(String directory, int outStream, int inStream) {
      // The driver may be gone before the client has closed, which is no reason to exit.
      aeron =
          Aeron.connect(
              new Aeron.Context().aeronDirectoryName(directory).errorHandler(System.err::println));
      out = aeron.addExclusivePublication(CHANNEL, outStream);
      Subscription subscription = aeron.addSubscription(CHANNEL, inStream);
      while (subscription.hasNoImages() || !out.isConnected()) {
        new SleepingMillisIdleStrategy(1).idle();
      }
      in = subscription.imageAtIndex(0);
    }

    @Override
    public void send(ByteBuffer src) throws IOException {
      for (long result; (result = out.tryClaim(Long.BYTES, claim)) < 0; ) {
        if (result != Publication.BACK_PRESSURED && result != Publication.ADMIN_ACTION) {
          throw new IOException("Aeron: " + Publication.errorString(result));
        }
        Thread.onSpinWait();
      }
      claim.buffer().putLong(claim.offset(), src.getLong());
      claim.commit();
    }

    @Override
    public void receive(ByteBuffer dst) throws IOException {
      while (in.poll(this, 1) == 0) {
        if (in.isClosed()) {
          throw new IOException("the other end has gone");
        }
        Thread.onSpinWait();
      }
      dst.putLong(received);
    }

    @Override
    public void onFragment(DirectBuffer buffer, int offset, int length, Header header) {
      received = buffer.getLong(offset);
    }

    @Override
    public void close() {
      aeron.close();
    }
  }
}
