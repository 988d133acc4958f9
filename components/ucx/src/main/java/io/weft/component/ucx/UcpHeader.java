package io.weft.component.ucx;

import io.weft.internal.ffi.NativeStruct;
import io.weft.internal.ffi.StructField;

/** The structs and constants of {@code ucp/api/ucp.h}. */
final class UcpHeader {
  static final NativeStruct PARAMS = new NativeStruct("ucp_params_t", 80);
  static final StructField PARAMS_MASK = PARAMS.field("field_mask", 0, 8);
  static final StructField PARAMS_FEATURES = PARAMS.field("features", 8, 8);
  static final StructField PARAMS_MT_WORKERS_SHARED = PARAMS.field("mt_workers_shared", 48, 4);

  static final NativeStruct WORKER_PARAMS = new NativeStruct("ucp_worker_params_t", 200);
  static final StructField WORKER_PARAMS_MASK = WORKER_PARAMS.field("field_mask", 0, 8);
  static final StructField WORKER_PARAMS_THREAD_MODE = WORKER_PARAMS.field("thread_mode", 8, 4);

  static final NativeStruct EP_PARAMS = new NativeStruct("ucp_ep_params_t", 104);
  static final StructField EP_PARAMS_MASK = EP_PARAMS.field("field_mask", 0, 8);
  static final StructField EP_PARAMS_ADDRESS = EP_PARAMS.field("address", 8, 8);
  static final StructField EP_PARAMS_ERR_MODE = EP_PARAMS.field("err_mode", 16, 4);
  static final StructField EP_PARAMS_HANDLER = EP_PARAMS.field("err_handler.cb", 24, 8);
  static final StructField EP_PARAMS_HANDLER_ARG = EP_PARAMS.field("err_handler.arg", 32, 8);

  static final NativeStruct MAP_PARAMS = new NativeStruct("ucp_mem_map_params_t", 40);
  static final StructField MAP_PARAMS_MASK = MAP_PARAMS.field("field_mask", 0, 8);
  static final StructField MAP_PARAMS_ADDRESS = MAP_PARAMS.field("address", 8, 8);
  static final StructField MAP_PARAMS_LENGTH = MAP_PARAMS.field("length", 16, 8);

  static final NativeStruct REQUEST = new NativeStruct("ucp_request_param_t", 72);
  static final StructField REQUEST_MASK = REQUEST.field("op_attr_mask", 0, 4);
  static final StructField REQUEST_FLAGS = REQUEST.field("flags", 4, 4);
  static final StructField REQUEST_MEMORY_TYPE = REQUEST.field("memory_type", 48, 4);
  static final StructField REQUEST_MEMH = REQUEST.field("memh", 64, 8);

  static final NativeStruct RECV_INFO = new NativeStruct("ucp_tag_recv_info_t", 16);
  static final StructField RECV_INFO_TAG = RECV_INFO.field("sender_tag", 0, 8);
  static final StructField RECV_INFO_LENGTH = RECV_INFO.field("length", 8, 8);

  static final int UCS_OK = 0;
  static final int UCS_INPROGRESS = 1;
  static final int UCS_ERR_BUSY = -15;
  static final int UCS_ERR_LAST = -100;
  static final int UCS_THREAD_MODE_SERIALIZED = 1;
  static final int UCS_MEMORY_TYPE_HOST = 0;

  static final int UCP_PARAM_FIELD_FEATURES = 1;
  static final int UCP_PARAM_FIELD_MT_WORKERS_SHARED = 32;
  static final int UCP_FEATURE_TAG = 1;
  static final int UCP_FEATURE_WAKEUP = 16;
  static final int UCP_WORKER_PARAM_FIELD_THREAD_MODE = 1;

  static final int UCP_EP_PARAM_FIELD_REMOTE_ADDRESS = 1;
  static final int UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE = 2;
  static final int UCP_EP_PARAM_FIELD_ERR_HANDLER = 4;
  static final int UCP_ERR_HANDLING_MODE_PEER = 1;
  static final int UCP_EP_CLOSE_FLAG_FORCE = 1;

  static final int UCP_MEM_MAP_PARAM_FIELD_ADDRESS = 1;
  static final int UCP_MEM_MAP_PARAM_FIELD_LENGTH = 2;
  static final int UCP_OP_ATTR_FIELD_FLAGS = 16;
  static final int UCP_OP_ATTR_FIELD_MEMORY_TYPE = 64;
  static final int UCP_OP_ATTR_FIELD_MEMH = 256;

  private UcpHeader() {}
}
