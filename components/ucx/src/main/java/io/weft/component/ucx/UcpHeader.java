package io.weft.component.ucx;

import io.weft.support.foreign.Field;
import io.weft.support.foreign.Struct;

/** The structs and constants of {@code ucp/api/ucp.h}. */
final class UcpHeader {
  static final Struct PARAMS = new Struct("ucp_params_t", 80);
  static final Field PARAMS_MASK = PARAMS.field("field_mask", 0, 8);
  static final Field PARAMS_FEATURES = PARAMS.field("features", 8, 8);
  static final Field PARAMS_MT_WORKERS_SHARED = PARAMS.field("mt_workers_shared", 48, 4);

  static final Struct WORKER_PARAMS = new Struct("ucp_worker_params_t", 200);
  static final Field WORKER_PARAMS_MASK = WORKER_PARAMS.field("field_mask", 0, 8);
  static final Field WORKER_PARAMS_THREAD_MODE = WORKER_PARAMS.field("thread_mode", 8, 4);

  static final Struct EP_PARAMS = new Struct("ucp_ep_params_t", 104);
  static final Field EP_PARAMS_MASK = EP_PARAMS.field("field_mask", 0, 8);
  static final Field EP_PARAMS_ADDRESS = EP_PARAMS.field("address", 8, 8);
  static final Field EP_PARAMS_ERR_MODE = EP_PARAMS.field("err_mode", 16, 4);
  static final Field EP_PARAMS_HANDLER = EP_PARAMS.field("err_handler.cb", 24, 8);
  static final Field EP_PARAMS_HANDLER_ARG = EP_PARAMS.field("err_handler.arg", 32, 8);

  static final Struct MAP_PARAMS = new Struct("ucp_mem_map_params_t", 40);
  static final Field MAP_PARAMS_MASK = MAP_PARAMS.field("field_mask", 0, 8);
  static final Field MAP_PARAMS_ADDRESS = MAP_PARAMS.field("address", 8, 8);
  static final Field MAP_PARAMS_LENGTH = MAP_PARAMS.field("length", 16, 8);

  static final Struct REQUEST = new Struct("ucp_request_param_t", 72);
  static final Field REQUEST_MASK = REQUEST.field("op_attr_mask", 0, 4);
  static final Field REQUEST_FLAGS = REQUEST.field("flags", 4, 4);
  static final Field REQUEST_MEMORY_TYPE = REQUEST.field("memory_type", 48, 4);
  static final Field REQUEST_MEMH = REQUEST.field("memh", 64, 8);

  static final Struct RECV_INFO = new Struct("ucp_tag_recv_info_t", 16);
  static final Field RECV_INFO_TAG = RECV_INFO.field("sender_tag", 0, 8);
  static final Field RECV_INFO_LENGTH = RECV_INFO.field("length", 8, 8);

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
  static final int UCP_OP_ATTR_FLAG_NO_IMM_CMPL = 65536;

  private UcpHeader() {}
}
