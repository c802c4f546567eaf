/* What the model is told. No promise rests on it: it is there to get good work. */
#pragma once
#include "agent/brief.h"

/* Instructions, voice, memory, the reasons for recent refusals, and how to answer. */
char *prompt_system(const Brief *brief, GError **error);
/* The first message: the time, the owner's words and the mail. */
char *prompt_task(const Brief *brief);
/* Marks text as data, between tags that it cannot contain. */
char *prompt_fence(const char *text);
/* Whether text holds such a tag, as when a small model parrots its input. */
bool prompt_has_fence(const char *text);
