package fluister;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * A Whisper model. Several threads may share one. Calls block until they are done. Interrupting the calling thread
 * cancels a download or a transcription, which then throws InterruptedIOException.
 */
public final class Model implements AutoCloseable {
  /** A piece of transcribed text, with its start and end in seconds. */
  public static final class Segment {
    public final double start;
    public final double end;
    public final String text;

    Segment(double start, double end, String text) {
      this.start = start;
      this.end = end;
      this.text = text;
    }
  }

  /** A part of a recording, in seconds. */
  public static final class Span {
    public final double start;
    public final double end;

    Span(double start, double end) {
      this.start = start;
      this.end = end;
    }
  }

  /** The segments of a recording. */
  @SuppressWarnings("serial")
  public static final class Transcript extends ArrayList<Segment> {
    /** The parts of a damaged file that could not be read. The transcript is incomplete unless this is empty. */
    public final List<Span> lostSpans = new ArrayList<>();
  }

  /** Receives results and progress during a call. Its methods run on the calling thread. */
  public interface Listener {
    default void onSegment(Segment segment) {}
    /** Reports progress in seconds of audio, or in bytes of the file being downloaded. The total is 0 if unknown. */
    default void onProgress(double done, double total) {}
    default void onLog(boolean isWarning, String text) {}
  }

  static { System.loadLibrary("fluister-jni"); }

  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
  private long handle;

  /**
   * Loads a model.
   *
   * @param name a path, or a model name such as "base", which is downloaded if necessary
   * @param folder the cache folder for downloaded models and prepared weights
   * @param listener receives progress and log messages; may be null
   */
  public Model(String name, File folder, Listener listener) throws IOException {
    handle = load(name.getBytes(UTF_8), folder.getPath().getBytes(UTF_8), new Call(listener));
  }

  /** Transcribes mono samples at 16 kHz, from -1 to 1. The language is a code such as "en", or "" to detect it. */
  public Transcript transcribe(float[] samples, String language, Listener listener) throws IOException {
    return transcribe(java.util.Objects.requireNonNull(samples), null, language, listener);
  }

  public Transcript transcribe(File audio, String language, Listener listener) throws IOException {
    return transcribe(null, audio.getPath().getBytes(UTF_8), language, listener);
  }

  /** Frees the model, after waiting for the calls of other threads to finish. */
  @Override
  public void close() {
    if (lock.getReadHoldCount() > 0)
      throw new IllegalStateException("A listener cannot close its model.");
    lock.writeLock().lock();
    free(handle);
    handle = 0;
    lock.writeLock().unlock();
  }

  private Transcript transcribe(float[] samples, byte[] path, String language, Listener listener) throws IOException {
    lock.readLock().lock();
    try {
      if (handle == 0)
        throw new IllegalStateException("The model is closed.");
      Call call = new Call(listener);
      run(handle, samples, path, language.getBytes(UTF_8), call);
      return call.segments;
    } finally {
      lock.readLock().unlock();
    }
  }

  // Callbacks from the native library. Text is passed as bytes, because JNI strings use modified UTF-8.
  private static final class Call {
    final Transcript segments = new Transcript();
    final Listener listener;

    Call(Listener listener) {
      this.listener = listener != null ? listener : new Listener() {};
    }

    void segment(double start, double end, byte[] text) {
      segments.add(new Segment(start, end, new String(text, UTF_8)));
      listener.onSegment(segments.get(segments.size() - 1));
    }

    void lost(double start, double end) { segments.lostSpans.add(new Span(start, end)); }

    void progress(double done, double total) throws IOException {
      tick();
      listener.onProgress(done, total);
    }

    void log(boolean isWarning, byte[] text) { listener.onLog(isWarning, new String(text, UTF_8)); }

    void tick() throws IOException {
      if (Thread.currentThread().isInterrupted())
        throw new java.io.InterruptedIOException();
    }

    void fail(byte[] message) throws IOException { throw new IOException(new String(message, UTF_8)); }
  }

  private static native long load(byte[] name, byte[] folder, Call call) throws IOException;
  private static native void run(long handle, float[] samples, byte[] path, byte[] language, Call call)
      throws IOException;
  private static native void free(long handle);
}
