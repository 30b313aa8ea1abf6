#include "convert/otf2/library.h"

#include <pthread.h>

const char *const column_attributes[COLUMNS] = {
	OWN_PREFIX ":dur",   OWN_PREFIX ":name", OWN_PREFIX ":peer", OWN_PREFIX ":tag",
	OWN_PREFIX ":bytes", OWN_PREFIX ":comm", OWN_PREFIX ":site", OWN_PREFIX ":implied",
};

static _Thread_local const char *first_error;

static OTF2_ErrorCode remember(void *context, const char *file, uint64_t line, const char *function,
			       OTF2_ErrorCode code, const char *format, va_list arguments)
{
	(void)context, (void)file, (void)line, (void)function, (void)format, (void)arguments;
	if (!first_error && code > OTF2_SUCCESS)
		first_error = OTF2_Error_GetDescription(code);
	return code;
}

static void install(void)
{
	OTF2_Error_RegisterCallback(remember, NULL);
}

void library_listen(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, install);
	first_error = NULL;
}

const char *library_error(void)
{
	return first_error;
}
