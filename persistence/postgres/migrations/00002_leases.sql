-- These are procedures so that they commit before they answer: a node that freezes holds no lock.
-- Advisory locks have 1650553966 ("batn") or the next number as their first key.

-- +goose Up

-- Whoever holds this lock may read the end of a node's chain and add to it.
create function baton.lock_chain(node text) returns void language sql volatile
    return pg_advisory_xact_lock(1650553967, hashtext(node));

-- +goose StatementBegin
create procedure baton.acquire_v1(node_name text, term bigint, out new_epoch bigint) language plpgsql as $$
begin
    perform baton.make_durable(), baton.lock_chain(node_name);
    -- The epoch is drawn under the lock, so that it rises.
    new_epoch := nextval('baton.epochs');
    insert into baton.nodes (name, epoch, since, expires, renewal)
    values (node_name, new_epoch, baton.clock(), baton.clock() + term, 0)
    on conflict (name) do update
    set epoch = excluded.epoch, since = excluded.since, expires = excluded.expires, renewal = 0, presence = null;
    commit;
end $$;
-- +goose StatementEnd

-- +goose StatementBegin
create procedure baton.renew_v1(
    node_name text, node_epoch bigint, term bigint, serial bigint, new_presence bytea, evict boolean,
    out names text[], out epochs bigint[], out sinces bigint[], out lefts bigint[], out presences bytea[]
) language plpgsql as $$
declare
    moment bigint;
begin
    perform baton.make_durable(), pg_advisory_xact_lock(1650553966, 1);
    moment := baton.clock();

    -- A renewal that was given up on may still arrive, and must not bring back an older presence.
    update baton.nodes set expires = moment + term, renewal = serial, presence = new_presence
    where name = node_name and epoch = node_epoch and renewal < serial;
    if found and evict then
        update baton.nodes set epoch = null, expires = moment, presence = null where epoch is not null and expires < moment;
    end if;

    select array_agg(name), array_agg(epoch), array_agg(since), array_agg(expires - moment), array_agg(presence)
    into names, epochs, sinces, lefts, presences
    from baton.nodes where epoch is not null;
    commit;
end $$;
-- +goose StatementEnd

-- +goose StatementBegin
create procedure baton.release_v1(node_name text, node_epoch bigint) language plpgsql as $$
begin
    perform baton.make_durable();
    update baton.nodes set epoch = null, expires = baton.clock(), presence = null where name = node_name and epoch = node_epoch;
    commit;
end $$;
-- +goose StatementEnd
