-- Each step is a short transaction that goes on from where the last one stopped, and none waits for a commit's lock.
-- The caller closes the connection after an error, which frees the advisory lock.

-- +goose Up
-- +goose StatementBegin
create procedure baton.trim_v1(
    archive_end uuid, messages_before bigint, events_before bigint, claims_before bigint, ledger_before bigint, node_grace bigint,
    counters_before bigint, span_starts bytea[], span_ends bytea[]
) language plpgsql as $$
declare
    step_rows constant int := 2000;
    last_id      uuid := '00000000-0000-0000-0000-000000000000';
    mark         bigint;
    upto         bigint;
    tip          bigint;
    next_row     record;
    account_name bytea;
    node_name    text;
    last_key     bytea;
begin
    if not pg_try_advisory_lock(1650553966, 2) then
        return;
    end if;

    -- No message finishes before the time in its id, so all that are due lie below archive_end.
    while last_id is not null loop
        with step as (select ctid, id, finished from baton.archive where id > last_id and id < archive_end order by id limit step_rows),
            gone as (delete from baton.archive where ctid = any (array(select ctid from step where finished < messages_before)))
        select id into last_id from step offset step_rows - 1;
        commit;
    end loop;

    mark := 0;
    while mark is not null loop
        with step as (
            select ctid, expires from baton.claims where expires >= mark and expires < claims_before
            order by expires limit step_rows for update skip locked
        ), gone as (delete from baton.claims where ctid = any (array(select ctid from step)))
        select expires into mark from step offset step_rows - 1;
        commit;
    end loop;

    mark := 1;
    while mark is not null loop
        with step as (
            select ctid, expires from baton.counters where expires > 0 and expires >= mark and expires < counters_before
            order by expires limit step_rows for update skip locked
        ), gone as (delete from baton.counters where ctid = any (array(select ctid from step)))
        select expires into mark from step offset step_rows - 1;
        commit;
    end loop;

    for i in 1 .. coalesce(cardinality(span_starts), 0) loop
        last_key := span_starts[i];
        while last_key is not null loop
            with step as (
                select ctid, key from baton.rows where key >= last_key and key < span_ends[i]
                order by key limit step_rows for update skip locked
            ), gone as (delete from baton.rows where ctid = any (array(select ctid from step)))
            select key into last_key from step offset step_rows - 1;
            commit;
        end loop;
    end loop;

    -- Nodes' clocks differ, so a stream is cut at its first young row, and never gets a gap.
    foreach account_name in array array(
        select account from baton.streams s
        where (select at from baton.events where account = s.account order by last limit 1) < events_before
    ) loop
        upto := 0;
        loop
            mark := upto;
            for next_row in select last, at from baton.events where account = account_name and last > mark order by last limit step_rows loop
                exit when next_row.at >= events_before;
                upto := next_row.last;
            end loop;
            exit when upto = mark;
            delete from baton.events where account = account_name and last > mark and last <= upto;
            commit;
        end loop;
    end loop;

    foreach node_name in array array(select name from baton.nodes) loop
        select number into tip from baton.ledger where node = node_name order by number desc limit 1;
        upto := 0;
        loop
            mark := upto;
            for next_row in select number, at from baton.ledger where node = node_name and number > mark order by number limit step_rows loop
                exit when next_row.at >= ledger_before or next_row.number >= coalesce(tip, 0);
                upto := next_row.number;
            end loop;
            exit when upto = mark;
            delete from baton.ledger where node = node_name and number > mark and number <= upto;
            commit;
        end loop;

        delete from baton.nodes
        where name = node_name and epoch is null and expires < least(ledger_before, baton.clock() - node_grace);
        if found then
            delete from baton.ledger where node = node_name;
            commit;
        end if;
    end loop;

    delete from baton.depths where queue = any (array(select queue from baton.depths where depth = 0 for update skip locked));
    commit;
    perform pg_advisory_unlock(1650553966, 2);
end $$;
-- +goose StatementEnd
