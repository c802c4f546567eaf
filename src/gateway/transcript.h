/* The record of a run's model calls on standard output: a JSON line each, 16 MiB at most. */
#pragma once
#include "gateway/relay.h"

enum {
	TRANSCRIPT_CALLS = 10000,
};

/* Starts as all zeros. */
typedef struct {
	json_t *last_request;
	size_t calls, size;
	bool is_brief;
} Transcript;

void transcript_clear(Transcript *transcript);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transcript, transcript_clear)

/* Success means written. The size holds for up to TRANSCRIPT_CALLS calls. */
bool transcript_add(Transcript *transcript, const RelayCall *call, GError **error);
