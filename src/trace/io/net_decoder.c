// TCP and UDP records. Windows logs most connection ids as 0, so a flow is told by its process, addresses and ports.
#include "base/string_pool.h"
#include "trace/io/payload.h"

enum { GROUP_TCP = 0x06, GROUP_UDP = 0x08, IPV6_TYPE_OFFSET = 16 };

// The event types for IPv4.
enum net_event { NET_SEND = 10, NET_RECEIVE, NET_CONNECT, NET_DISCONNECT, NET_RETRANSMIT, NET_ACCEPT, NET_RECONNECT };

// It has no padding, so that it can be hashed.
struct flow_key {
    uint8_t local_address[16], remote_address[16];
    uint32_t process;
    uint16_t local_port, remote_port;
    uint16_t is_udp, is_ipv6;
};

struct net_decoding {
    struct decoding *job;
    ARRAY(struct net_flow) flows;
    ARRAY(struct net_transfer) transfers;
    struct string_pool keys;
    ARRAY(uint32_t) latest_flows; // of key n + 1
};

static bool is_ipv6(uint16_t hook) {
    return (hook & 0xFF) >= NET_SEND + IPV6_TYPE_OFFSET;
}

static unsigned event_of(uint16_t hook) {
    return (hook & 0xFF) - (is_ipv6(hook) ? IPV6_TYPE_OFFSET : 0);
}

static void read_endpoints(struct cursor *in, enum net_event event, struct flow_key *key) {
    size_t size = key->is_ipv6 ? 16 : 4;
    const uint8_t *destination = cursor_take(in, size);
    const uint8_t *source = cursor_take(in, size);
    uint16_t destination_port = cursor_be16(in);
    uint16_t source_port = cursor_be16(in);
    if (!destination || !source) {
        return;
    }
    // TCP calls the remote end the destination in both directions. UDP gives the packet's own addresses.
    bool source_is_remote = key->is_udp && event == NET_RECEIVE;
    memcpy(key->local_address, source_is_remote ? destination : source, size);
    memcpy(key->remote_address, source_is_remote ? source : destination, size);
    key->local_port = source_is_remote ? destination_port : source_port;
    key->remote_port = source_is_remote ? source_port : destination_port;
}

static uint64_t read_connection_id(struct cursor *in, const struct decoded_record *record, enum net_event event,
                                   bool is_udp) {
    size_t options = event == NET_CONNECT || event == NET_ACCEPT ? 16 : 0;
    size_t times = event == NET_SEND && !is_udp ? 8 : 0;
    cursor_skip(in, options + times + sizeof(uint32_t)); // and the sequence number
    return cursor_pointer(in, record->pointer_size);
}

static void close_flow(struct net_flow *flow, int64_t ns) {
    if (!flow->has_close) {
        flow->close_ns = ns;
        flow->has_close = true;
    }
}

// An opening starts a new flow. Anything else joins the latest, even a closed one: data can trail a disconnect.
// NO_ROW when memory runs out.
static uint32_t find_flow(struct net_decoding *state, const struct flow_key *key, enum net_role role, int64_t ns) {
    uint32_t number = string_pool_add(&state->keys, key, sizeof *key);
    if (!number ||
        (number > state->latest_flows.count && !ARRAY_PUSH(state->job->scratch, &state->latest_flows, NO_ROW))) {
        return NO_ROW;
    }
    uint32_t *latest = &state->latest_flows.items[number - 1];
    if (*latest != NO_ROW && role == NET_ROLE_UNKNOWN) {
        return *latest;
    }
    if (*latest != NO_ROW) {
        close_flow(&state->flows.items[*latest], ns);
    }
    struct net_flow flow = {
        .first_ns = ns,
        .close_ns = state->job->trace->facts.duration_ns,
        .process = key->process,
        .local_port = key->local_port,
        .remote_port = key->remote_port,
        .role = role,
        .is_udp = key->is_udp,
        .is_ipv6 = key->is_ipv6,
    };
    memcpy(flow.local_address, key->local_address, sizeof flow.local_address);
    memcpy(flow.remote_address, key->remote_address, sizeof flow.remote_address);
    *latest = ARRAY_PUSH(state->job->tables, &state->flows, flow) ? (uint32_t)state->flows.count - 1 : NO_ROW;
    return *latest;
}

static void add_transfer(struct net_decoding *state, const struct event *event, struct net_transfer transfer) {
    struct net_flow *flow = &state->flows.items[transfer.flow];
    *(transfer.is_send ? &flow->sent_bytes : &flow->received_bytes) += transfer.bytes;
    transfer.ns = event->ns;
    transfer.process = flow->process;
    transfer.thread = state->job->trace->threads.items[event->thread].process == flow->process ? event->thread : 0;
    transfer.stack = event->stack;
    ARRAY_PUSH(state->job->tables, &state->transfers, transfer);
}

static enum record_outcome decode(void *context, const struct decoded_record *record) {
    struct net_decoding *state = context;
    if (!version_is_between(record, 2, 2)) {
        return RECORD_UNKNOWN_VERSION;
    }
    uint16_t hook = record->identity->id;
    enum net_event event = event_of(hook);
    struct flow_key key = {.is_udp = hook >> 8 == GROUP_UDP, .is_ipv6 = is_ipv6(hook)};
    struct cursor in = record->payload;
    uint32_t pid = cursor_u32(&in);
    uint32_t bytes = cursor_u32(&in);
    read_endpoints(&in, event, &key);
    uint64_t connection_id = read_connection_id(&in, record, event, key.is_udp);
    if (in.failed) {
        return RECORD_DAMAGED;
    }
    key.process = trace_process_at(state->job->trace, pid, record->event.ns);
    enum net_role role = event == NET_CONNECT  ? NET_ROLE_CONNECT
                         : event == NET_ACCEPT ? NET_ROLE_ACCEPT
                                               : NET_ROLE_UNKNOWN;
    uint32_t row = find_flow(state, &key, role, record->event.ns);
    if (row == NO_ROW) {
        return RECORD_DECODED;
    }
    struct net_flow *flow = &state->flows.items[row];
    flow->connection_id = flow->connection_id ? flow->connection_id : connection_id;
    flow->retransmits += event == NET_RETRANSMIT;
    if (event == NET_SEND || event == NET_RECEIVE) {
        add_transfer(state, &record->event,
                     (struct net_transfer){.flow = row, .bytes = bytes, .is_send = event == NET_SEND});
    } else if (event == NET_DISCONNECT || event == NET_RECONNECT) {
        close_flow(flow, record->event.ns);
    }
    return RECORD_DECODED;
}

static bool wants(const struct event_identity *identity) {
    unsigned group = identity->id >> 8;
    unsigned event = event_of(identity->id);
    return identity->format == FORMAT_KERNEL && event >= NET_SEND &&
           ((group == GROUP_TCP && event <= NET_RECONNECT) || (group == GROUP_UDP && event <= NET_RECEIVE));
}

static void run(struct decoding *job) {
    struct net_decoding state = {.job = job, .keys.arena = job->scratch};
    decode_each(job, &state, decode);
    DECODING_PUBLISH(job, net_flows, &state.flows);
    DECODING_PUBLISH(job, net_transfers, &state.transfers);
}

const struct decoder net_decoder = {wants, run};
