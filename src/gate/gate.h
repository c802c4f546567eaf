/* The gate: one pure function of the accepted rules, a component and one effect. */
#pragma once
#include "office/component.h"

typedef enum {
	EFFECT_CHANGE,
	EFFECT_MESSAGE,
	EFFECT_ACTION,
	EFFECT_TASK,
	EFFECT_WITHDRAWAL,
} EffectKind;

typedef struct {
	EffectKind kind;
	const char *path;	/* in the office for a change, else the file that asked */
	const Message *message; /* EFFECT_MESSAGE */
} Effect;

/* True when the effect may become a proposal. Otherwise ERROR_INVALID names the rule. */
bool gate_admits(const Component *component, const Effect *effect, GError **error);
