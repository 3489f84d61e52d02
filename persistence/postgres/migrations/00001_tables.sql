-- Times are microseconds since 1970. Records are in the format of package messages.
-- Names that a client can influence are bytea, so that no encoding can refuse a commit.

-- +goose Up
create table baton.format (
    one             boolean primary key default true check (one),
    origin          bigint not null, -- every stream's cursors start after it
    compatible_from bigint not null  -- a release that lacks this migration must keep out
);

create function baton.clock() returns bigint language sql volatile
    return (extract(epoch from clock_timestamp()) * 1000000)::bigint;

insert into baton.format (origin, compatible_from) values (baton.clock(), 1);

-- Called in each transaction that is acknowledged, so that no reload or pooler can undo it.
-- +goose StatementBegin
create function baton.make_durable() returns void language plpgsql as $$
begin
    if current_setting('synchronous_commit') = 'off' then
        set local synchronous_commit = on;
    end if;
end $$;
-- +goose StatementEnd

create sequence baton.epochs;

-- Being unique makes the epoch a key: ending a lease waits for FOR KEY SHARE, and renewing it does not.
create table baton.nodes (
    name     text collate "C" primary key,
    epoch    bigint unique,   -- null once the lease has ended
    since    bigint not null,
    expires  bigint not null, -- or when it ended
    renewal  bigint not null,
    presence bytea
) with (fillfactor = 20, vacuum_truncate = false);

-- Rows stay whole nearly up to a page, which is cheaper than TOAST. The margin is needed: the server
-- underestimates a row that holds arrays, and refuses one that then does not fit.
create table baton.ledger (
    number   bigint not null,
    at       bigint not null,
    node     text collate "C" not null,
    hash     bytea not null,
    dropped  bigint[],
    accounts bytea[],  -- that got events,
    cursors  bigint[], -- and the first cursor of each
    entries  bytea,
    primary key (node, number)
) with (toast_tuple_target = 7680, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);
alter table baton.ledger alter entries set storage external;

-- A place is 8 bytes of the queue name's SHA-256, the due time and the id, and sorts in that order.
-- Truncation is off because it takes a lock that stops commits.
create table baton.messages (
    id          uuid primary key,
    version     bigint not null,
    deadline    bigint,
    carrier_key bigint, -- a hash of the first one
    place       bytea,
    record      bytea not null
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
create index messages_by_place on baton.messages (place) where place is not null;
create index messages_by_deadline on baton.messages (deadline) where deadline is not null;
create index messages_by_carrier_key on baton.messages (carrier_key) where carrier_key is not null;

-- The carrier keys of a long message, after its first.
create table baton.part_keys (
    entry bytea primary key -- the key's hash, then the message's id
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);

create table baton.outbox (
    cursor bigint not null,
    place  bytea primary key,
    record bytea not null
) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);

create table baton.archive (
    id       uuid primary key,
    finished bigint not null,
    record   bytea not null
) with (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_cost_limit = 2000, vacuum_truncate = false);

create table baton.streams (
    account bytea primary key,
    last    bigint not null
) with (fillfactor = 20, vacuum_truncate = false);

create table baton.events (
    last    bigint not null, -- the cursor of the block's last event
    at      bigint not null,
    account bytea not null,
    block   bytea not null,
    primary key (account, last)
) with (toast_tuple_target = 7680, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);

create table baton.claims (
    key     uuid primary key, -- 16 bytes of its SHA-256
    expires bigint not null,
    value   bytea not null
) with (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_cost_limit = 2000, vacuum_truncate = false);
create index claims_by_expiry on baton.claims (expires);

-- A row shows how its value came about, which lets one upsert both change it and return what it was.
-- Pages keep some room, so that a busy counter's updates stay in place and touch no index.
create table baton.counters (
    was     bigint not null,
    ceiling bigint not null,
    change  bigint not null,
    value   bigint not null generated always as (least(was, ceiling) + change) stored,
    expires bigint not null, -- or 0
    name    bytea primary key
) with (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_cost_limit = 2000, vacuum_truncate = false);
create index counters_by_expiry on baton.counters (expires) where expires > 0;

create table baton.rows (
    key   bytea primary key,
    value bytea not null
) with (toast_tuple_target = 7680, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);

-- An emptied queue keeps its row until the next trim: most fill again at once, and an update touches no index.
create table baton.depths (
    queue bigint primary key,
    depth bigint not null,
    name  bytea not null
) with (fillfactor = 20, vacuum_truncate = false);
