-- Applies a whole batch, or nothing and says why. Arrays in one group run in parallel, and are null when empty.
--
-- Nodes cannot deadlock, because each locks in this order, and within a table by rising key: its own chain, messages,
-- outbox, claims, counters, rows, streams, depths, its lease. No statement joins tables, so stale statistics cannot change
-- its plan or that order.

-- +goose Up
-- +goose StatementBegin
create procedure baton.commit_v1(
    node_name text, node_epoch bigint,
    block_number bigint, block_at bigint, block_hash bytea, block_entries bytea, block_dropped bigint[],

    old_ids uuid[], old_versions bigint[],
    settled_places bytea[],
    claim_keys uuid[], claim_expiries bigint[], claim_values bytea[], replaced_claims bytea[], -- each a key and a value
    counter_names bytea[], counter_ceilings bigint[], counter_changes bigint[], counter_needs bigint[], counter_expiries bigint[],
    row_keys bytea[], row_values bytea[], removed_keys bytea[],

    live_ids uuid[], live_versions bigint[], live_deadlines bigint[], live_keys bigint[], live_places bytea[], live_records bytea[],
    final_ids uuid[], final_times bigint[], final_records bytea[],
    old_part_keys bytea[], new_part_keys bytea[],
    stream_accounts bytea[], stream_counts bigint[],
    -- A row's stream is an index into stream_accounts, and its offset counts from that account's first new event.
    event_streams bigint[], event_offsets bigint[], event_accounts bytea[], event_blocks bytea[],
    notice_streams bigint[], notice_offsets bigint[], notice_places bytea[], notice_records bytea[],
    depth_queues bigint[], depth_changes bigint[], depth_names bytea[],

    out verdict text, out last_number bigint,
    out dropped_units bigint[], out first_accounts bytea[], out first_cursors bigint[],
    out stale_ids uuid[], out missing_places bytea[], out taken_keys uuid[], out balances bigint[]
) language plpgsql as $$
declare
    last_hash bytea;
    ids       uuid[];
    numbers   bigint[];
    places    bytea[];
    overdrawn boolean := false;
    start     bigint;
begin
    perform baton.make_durable(), baton.lock_chain(node_name);
    select number, hash, dropped, accounts, cursors into last_number, last_hash, dropped_units, first_accounts, first_cursors
    from baton.ledger where node = node_name order by number desc limit 1;
    last_number := coalesce(last_number, 0);

    <<apply>>
    begin
        if block_number <> last_number + 1 then
            verdict := case when block_number = last_number and block_hash = last_hash then 'applied' else 'out of order' end;
            exit apply;
        end if;

        if old_ids is not null then
            with gone as (delete from baton.messages where id = any (old_ids) returning id, version)
            select array_agg(id), array_agg(version) into ids, numbers from gone;
            if ids is distinct from old_ids or numbers is distinct from old_versions then
                select array_agg(id) into stale_ids
                from (select unnest(old_ids), unnest(old_versions) except select unnest(ids), unnest(numbers)) stale (id, version);
            end if;
        end if;

        if settled_places is not null then
            with gone as (delete from baton.outbox where place = any (settled_places) returning place)
            select array_agg(place) into places from gone;
            if cardinality(places) is distinct from cardinality(settled_places) then
                select array_agg(place) into missing_places
                from (select unnest(settled_places) except select unnest(places)) missing (place);
            end if;
        end if;

        if claim_keys is not null then
            with won as (
                insert into baton.claims as c (key, expires, value) select unnest(claim_keys), unnest(claim_expiries), unnest(claim_values)
                on conflict (key) do update set expires = excluded.expires, value = excluded.value
                where c.expires <= block_at or uuid_send(c.key) || c.value in (select unnest(replaced_claims))
                returning key
            )
            select array_agg(key) into taken_keys from (select unnest(claim_keys) except select key from won) taken (key);
        end if;

        if counter_names is not null then
            with changed as (
                insert into baton.counters as c (name, was, ceiling, change, expires)
                select unnest(counter_names), 0, unnest(counter_ceilings), unnest(counter_changes), unnest(counter_expiries)
                on conflict (name) do update
                set was = c.value, ceiling = excluded.ceiling, change = excluded.change, expires = greatest(c.expires, excluded.expires)
                returning was
            )
            select array_agg(was) into balances from changed;
            for i in 1 .. cardinality(balances) loop
                overdrawn := overdrawn or balances[i] < counter_needs[i];
            end loop;
        end if;

        if overdrawn or num_nonnulls(stale_ids, missing_places, taken_keys) > 0 then
            verdict := 'refused';
            rollback;
            return;
        end if;

        -- A counter that only dropped units name was made just to be read.
        if block_dropped is not null and counter_names is not null then
            delete from baton.counters where name = any (counter_names) and value = 0 and expires = 0;
        end if;
        if row_keys is not null then
            insert into baton.rows (key, value) select unnest(row_keys), unnest(row_values)
            on conflict (key) do update set value = excluded.value;
        end if;
        if removed_keys is not null then
            delete from baton.rows where key = any (removed_keys);
        end if;

        if live_ids is not null then
            insert into baton.messages (id, version, deadline, carrier_key, place, record)
            select unnest(live_ids), unnest(live_versions), unnest(live_deadlines), unnest(live_keys), unnest(live_places), unnest(live_records);
        end if;
        if final_ids is not null then
            insert into baton.archive (id, finished, record) select unnest(final_ids), unnest(final_times), unnest(final_records);
        end if;
        if old_part_keys is not null then
            delete from baton.part_keys where entry = any (old_part_keys);
        end if;
        if new_part_keys is not null then
            insert into baton.part_keys (entry) select unnest(new_part_keys);
        end if;

        -- A stream's row stays locked until the commit, which is what makes cursor order commit order.
        dropped_units := block_dropped;
        first_accounts := stream_accounts;
        first_cursors := null;
        if stream_accounts is not null then
            select origin into start from baton.format where one;
            with advanced as (
                insert into baton.streams as s (account, last) select unnest(stream_accounts), start + unnest(stream_counts)
                on conflict (account) do update set last = s.last + excluded.last - start
                returning last
            )
            select array_agg(last) into first_cursors from advanced;
            for i in 1 .. cardinality(first_cursors) loop
                first_cursors[i] := first_cursors[i] - stream_counts[i] + 1;
            end loop;
            insert into baton.events (last, at, account, block)
            select first_cursors[unnest(event_streams)] + unnest(event_offsets), block_at, unnest(event_accounts), unnest(event_blocks);
        end if;
        if notice_places is not null then
            insert into baton.outbox (cursor, place, record)
            select coalesce(first_cursors[stream], 0) + cursor, place, record
            from (select unnest(notice_streams), unnest(notice_offsets), unnest(notice_places), unnest(notice_records)) n (stream, cursor, place, record);
        end if;

        insert into baton.ledger (node, number, at, hash, entries, dropped, accounts, cursors)
        values (node_name, block_number, block_at, block_hash, block_entries, block_dropped, first_accounts, first_cursors);

        if depth_queues is not null then
            insert into baton.depths as d (queue, depth, name) select unnest(depth_queues), unnest(depth_changes), unnest(depth_names)
            on conflict (queue) do update set depth = d.depth + excluded.depth;
        end if;
        verdict := 'applied';
    end;

    -- The lease is checked last, so an eviction waits only for the flush, and no commit lands after it.
    -- The lock is also a write, which makes a repeat wait for the standbys as the first attempt did.
    perform from baton.nodes where name = node_name and epoch = node_epoch for key share;
    if found then
        commit;
    else
        verdict := 'fenced';
        rollback;
    end if;
end $$;
-- +goose StatementEnd
