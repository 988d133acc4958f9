package io.weft.component.rdma;

import io.weft.internal.ffi.NativeStruct;
import io.weft.internal.ffi.StructField;

/** The structs and constants of {@code infiniband/verbs.h}. */
final class VerbsHeader {
  static final NativeStruct DEVICE = new NativeStruct("struct ibv_device", 664);
  static final StructField DEVICE_TRANSPORT_TYPE = DEVICE.field("transport_type", 20, 4);
  static final StructField DEVICE_NAME = DEVICE.field("name", 24, 64);

  static final NativeStruct CONTEXT = new NativeStruct("struct ibv_context", 328);
  static final StructField CONTEXT_POLL_CQ = CONTEXT.field("ops.poll_cq", 96, 8);
  static final StructField CONTEXT_REQ_NOTIFY_CQ = CONTEXT.field("ops.req_notify_cq", 104, 8);
  static final StructField CONTEXT_POST_SEND = CONTEXT.field("ops.post_send", 208, 8);
  static final StructField CONTEXT_POST_RECV = CONTEXT.field("ops.post_recv", 216, 8);
  static final StructField CONTEXT_ASYNC_FD = CONTEXT.field("async_fd", 268, 4);

  static final NativeStruct EVENT = new NativeStruct("struct ibv_async_event", 16);
  static final StructField EVENT_OBJECT = EVENT.field("element.qp", 0, 8);
  static final StructField EVENT_PORT = EVENT.field("element.port_num", 0, 4);
  static final StructField EVENT_TYPE = EVENT.field("event_type", 8, 4);

  static final NativeStruct DEVICE_ATTR = new NativeStruct("struct ibv_device_attr", 232);
  static final StructField DEVICE_ATTR_PHYS_PORT_CNT = DEVICE_ATTR.field("phys_port_cnt", 227, 1);

  static final NativeStruct PORT_ATTR = new NativeStruct("struct ibv_port_attr", 52);
  static final StructField PORT_ATTR_STATE = PORT_ATTR.field("state", 0, 4);
  static final StructField PORT_ATTR_ACTIVE_MTU = PORT_ATTR.field("active_mtu", 8, 4);
  static final StructField PORT_ATTR_GID_TBL_LEN = PORT_ATTR.field("gid_tbl_len", 12, 4);
  static final StructField PORT_ATTR_LID = PORT_ATTR.field("lid", 34, 2);
  static final StructField PORT_ATTR_ACTIVE_WIDTH = PORT_ATTR.field("active_width", 43, 1);
  static final StructField PORT_ATTR_ACTIVE_SPEED = PORT_ATTR.field("active_speed", 44, 1);
  static final StructField PORT_ATTR_LINK_LAYER = PORT_ATTR.field("link_layer", 46, 1);
  static final StructField PORT_ATTR_FLAGS = PORT_ATTR.field("flags", 47, 1);

  static final NativeStruct GID_ENTRY = new NativeStruct("struct ibv_gid_entry", 32);
  static final StructField GID_ENTRY_GID = GID_ENTRY.field("gid", 0, 16);
  static final StructField GID_ENTRY_TYPE = GID_ENTRY.field("gid_type", 24, 4);

  static final NativeStruct MR = new NativeStruct("struct ibv_mr", 48);
  static final StructField MR_LKEY = MR.field("lkey", 36, 4);
  static final StructField MR_RKEY = MR.field("rkey", 40, 4);

  static final NativeStruct CHANNEL = new NativeStruct("struct ibv_comp_channel", 16);
  static final StructField CHANNEL_FD = CHANNEL.field("fd", 8, 4);

  static final NativeStruct QP = new NativeStruct("struct ibv_qp", 160);
  static final StructField QP_NUM = QP.field("qp_num", 52, 4);

  static final NativeStruct QP_INIT = new NativeStruct("struct ibv_qp_init_attr", 64);
  static final StructField QP_INIT_SEND_CQ = QP_INIT.field("send_cq", 8, 8);
  static final StructField QP_INIT_RECV_CQ = QP_INIT.field("recv_cq", 16, 8);
  static final StructField QP_INIT_MAX_SEND_WR = QP_INIT.field("cap.max_send_wr", 32, 4);
  static final StructField QP_INIT_MAX_RECV_WR = QP_INIT.field("cap.max_recv_wr", 36, 4);
  static final StructField QP_INIT_MAX_SEND_SGE = QP_INIT.field("cap.max_send_sge", 40, 4);
  static final StructField QP_INIT_MAX_RECV_SGE = QP_INIT.field("cap.max_recv_sge", 44, 4);
  static final StructField QP_INIT_MAX_INLINE_DATA = QP_INIT.field("cap.max_inline_data", 48, 4);
  static final StructField QP_INIT_TYPE = QP_INIT.field("qp_type", 52, 4);

  static final NativeStruct QP_ATTR = new NativeStruct("struct ibv_qp_attr", 144);
  static final StructField QP_ATTR_STATE = QP_ATTR.field("qp_state", 0, 4);
  static final StructField QP_ATTR_PATH_MTU = QP_ATTR.field("path_mtu", 8, 4);
  static final StructField QP_ATTR_RQ_PSN = QP_ATTR.field("rq_psn", 20, 4);
  static final StructField QP_ATTR_SQ_PSN = QP_ATTR.field("sq_psn", 24, 4);
  static final StructField QP_ATTR_DEST_QP_NUM = QP_ATTR.field("dest_qp_num", 28, 4);
  static final StructField QP_ATTR_ACCESS = QP_ATTR.field("qp_access_flags", 32, 4);
  static final StructField QP_ATTR_DGID = QP_ATTR.field("ah_attr.grh.dgid", 56, 16);
  static final StructField QP_ATTR_SGID_INDEX = QP_ATTR.field("ah_attr.grh.sgid_index", 76, 1);
  static final StructField QP_ATTR_HOP_LIMIT = QP_ATTR.field("ah_attr.grh.hop_limit", 77, 1);
  static final StructField QP_ATTR_DLID = QP_ATTR.field("ah_attr.dlid", 80, 2);
  static final StructField QP_ATTR_IS_GLOBAL = QP_ATTR.field("ah_attr.is_global", 85, 1);
  static final StructField QP_ATTR_AH_PORT = QP_ATTR.field("ah_attr.port_num", 86, 1);
  static final StructField QP_ATTR_MIN_RNR_TIMER = QP_ATTR.field("min_rnr_timer", 128, 1);
  static final StructField QP_ATTR_PORT = QP_ATTR.field("port_num", 129, 1);
  static final StructField QP_ATTR_TIMEOUT = QP_ATTR.field("timeout", 130, 1);
  static final StructField QP_ATTR_RETRY_CNT = QP_ATTR.field("retry_cnt", 131, 1);
  static final StructField QP_ATTR_RNR_RETRY = QP_ATTR.field("rnr_retry", 132, 1);

  static final NativeStruct SGE = new NativeStruct("struct ibv_sge", 16);
  static final StructField SGE_ADDR = SGE.field("addr", 0, 8);
  static final StructField SGE_LENGTH = SGE.field("length", 8, 4);
  static final StructField SGE_LKEY = SGE.field("lkey", 12, 4);

  static final NativeStruct SEND_WR = new NativeStruct("struct ibv_send_wr", 128);
  static final StructField SEND_WR_ID = SEND_WR.field("wr_id", 0, 8);
  static final StructField SEND_WR_SG_LIST = SEND_WR.field("sg_list", 16, 8);
  static final StructField SEND_WR_NUM_SGE = SEND_WR.field("num_sge", 24, 4);
  static final StructField SEND_WR_OPCODE = SEND_WR.field("opcode", 28, 4);
  static final StructField SEND_WR_FLAGS = SEND_WR.field("send_flags", 32, 4);
  static final StructField SEND_WR_IMM_DATA = SEND_WR.field("imm_data", 36, 4);
  static final StructField SEND_WR_REMOTE_ADDR = SEND_WR.field("wr.rdma.remote_addr", 40, 8);
  static final StructField SEND_WR_RKEY = SEND_WR.field("wr.rdma.rkey", 48, 4);

  static final NativeStruct RECV_WR = new NativeStruct("struct ibv_recv_wr", 32);
  static final StructField RECV_WR_NEXT = RECV_WR.field("next", 8, 8);

  static final NativeStruct WC = new NativeStruct("struct ibv_wc", 48);
  static final StructField WC_ID = WC.field("wr_id", 0, 8);
  static final StructField WC_STATUS = WC.field("status", 8, 4);
  static final StructField WC_OPCODE = WC.field("opcode", 12, 4);
  static final StructField WC_BYTE_LEN = WC.field("byte_len", 20, 4);
  static final StructField WC_IMM_DATA = WC.field("imm_data", 24, 4);

  static final int IBV_TRANSPORT_IB = 0;
  static final int IBV_PORT_ACTIVE = 4;
  static final int IBV_LINK_LAYER_ETHERNET = 2;
  static final int IBV_QPF_GRH_REQUIRED = 1;
  static final int IBV_GID_TYPE_ROCE_V2 = 2;
  static final int IBV_MTU_256 = 1;
  static final int IBV_MTU_4096 = 5;

  static final int IBV_EVENT_CQ_ERR = 0;
  static final int IBV_EVENT_QP_FATAL = 1;
  static final int IBV_EVENT_QP_REQ_ERR = 2;
  static final int IBV_EVENT_QP_ACCESS_ERR = 3;
  static final int IBV_EVENT_DEVICE_FATAL = 8;
  static final int IBV_EVENT_PORT_ACTIVE = 9;
  static final int IBV_EVENT_PORT_ERR = 10;
  static final int IBV_EVENT_LID_CHANGE = 11;
  static final int IBV_EVENT_SM_CHANGE = 13;
  static final int IBV_EVENT_CLIENT_REREGISTER = 17;
  static final int IBV_EVENT_GID_CHANGE = 18;

  static final int IBV_ACCESS_LOCAL_WRITE = 1;
  static final int IBV_ACCESS_REMOTE_WRITE = 2;
  static final int IBV_QPT_RC = 2;
  static final int IBV_QPS_INIT = 1;
  static final int IBV_QPS_RTR = 2;
  static final int IBV_QPS_RTS = 3;

  static final int IBV_QP_STATE = 1;
  static final int IBV_QP_ACCESS_FLAGS = 8;
  static final int IBV_QP_PKEY_INDEX = 16;
  static final int IBV_QP_PORT = 32;
  static final int IBV_QP_AV = 128;
  static final int IBV_QP_PATH_MTU = 256;
  static final int IBV_QP_TIMEOUT = 512;
  static final int IBV_QP_RETRY_CNT = 1024;
  static final int IBV_QP_RNR_RETRY = 2048;
  static final int IBV_QP_RQ_PSN = 4096;
  static final int IBV_QP_MAX_QP_RD_ATOMIC = 8192;
  static final int IBV_QP_MIN_RNR_TIMER = 32768;
  static final int IBV_QP_SQ_PSN = 65536;
  static final int IBV_QP_MAX_DEST_RD_ATOMIC = 131072;
  static final int IBV_QP_DEST_QPN = 1048576;

  static final int IBV_WR_RDMA_WRITE_WITH_IMM = 1;
  static final int IBV_WR_SEND_WITH_IMM = 3;
  static final int IBV_SEND_SIGNALED = 2;
  static final int IBV_SEND_SOLICITED = 4;
  static final int IBV_SEND_INLINE = 8;
  static final int IBV_WC_SUCCESS = 0;
  static final int IBV_WC_RETRY_EXC_ERR = 12;
  static final int IBV_WC_RECV = 128;

  private VerbsHeader() {}
}
