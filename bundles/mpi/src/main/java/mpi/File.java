package mpi;

import java.nio.Buffer;

/** MPI-IO, which is unsupported. A program that names it compiles, and every call throws. */
@SuppressWarnings("DoNotCallSuggester") // A program may call them, and catch the error.
public final class File {
  public File(Comm comm, String filename, int amode) {
    throw unsupported();
  }

  public File(Comm comm, String filename, int amode, Info info) {
    throw unsupported();
  }

  private static MPIException unsupported() {
    return MPI.unsupported("MPI-IO");
  }

  public void close() {
    throw unsupported();
  }

  public static void delete(String filename) {
    throw unsupported();
  }

  public static void delete(String filename, Info info) {
    throw unsupported();
  }

  public void setSize(long size) {
    throw unsupported();
  }

  public void preallocate(long size) {
    throw unsupported();
  }

  public long getSize() {
    throw unsupported();
  }

  public Group getGroup() {
    throw unsupported();
  }

  public int getAMode() {
    throw unsupported();
  }

  public void setInfo(Info info) {
    throw unsupported();
  }

  public Info getInfo() {
    throw unsupported();
  }

  public void setView(long disp, Datatype etype, Datatype filetype, String datarep) {
    throw unsupported();
  }

  public void setView(long disp, Datatype etype, Datatype filetype, String datarep, Info info) {
    throw unsupported();
  }

  public FileView getView() {
    throw unsupported();
  }

  public void seek(long offset, int whence) {
    throw unsupported();
  }

  public long getPosition() {
    throw unsupported();
  }

  public long getByteOffset(long offset) {
    throw unsupported();
  }

  public void seekShared(long offset, int whence) {
    throw unsupported();
  }

  public long getPositionShared() {
    throw unsupported();
  }

  public int getTypeExtent(Datatype type) {
    throw unsupported();
  }

  public void setAtomicity(boolean atomicity) {
    throw unsupported();
  }

  public boolean getAtomicity() {
    throw unsupported();
  }

  public void sync() {
    throw unsupported();
  }

  public void setErrhandler(Errhandler errhandler) {
    throw unsupported();
  }

  public Errhandler getErrhandler() {
    throw unsupported();
  }

  public void callErrhandler(int errorCode) {
    throw unsupported();
  }

  public Status readAt(long offset, Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iReadAt(long offset, Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status readAtAll(long offset, Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iReadAtAll(long offset, Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public void readAtAllBegin(long offset, Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status readAtAllEnd(Object buf) {
    throw unsupported();
  }

  public Status read(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iRead(Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status readAll(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iReadAll(Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public void readAllBegin(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status readAllEnd(Object buf) {
    throw unsupported();
  }

  public Status readShared(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iReadShared(Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status readOrdered(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public void readOrderedBegin(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status readOrderedEnd(Object buf) {
    throw unsupported();
  }

  public Status writeAt(long offset, Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iWriteAt(long offset, Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status writeAtAll(long offset, Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iWriteAtAll(long offset, Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public void writeAtAllBegin(long offset, Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status writeAtAllEnd(Object buf) {
    throw unsupported();
  }

  public Status write(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iWrite(Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status writeAll(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iWriteAll(Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public void writeAllBegin(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status writeAllEnd(Object buf) {
    throw unsupported();
  }

  public Status writeShared(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Request iWriteShared(Buffer buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status writeOrdered(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public void writeOrderedBegin(Object buf, int count, Datatype type) {
    throw unsupported();
  }

  public Status writeOrderedEnd(Object buf) {
    throw unsupported();
  }
}
