/* How user space calls the native form of the routines, and gets the records that they send. */
#pragma once

#include "compiler/abi/record.h"
#include "compiler/abi/routine.h"

/* Calls any routine that is not ROUTINE_KERNEL_ONLY. Arguments past its arity are ignored. */
word call_routine(enum routine_id routine, const word arguments[5]);

/* Gets what a kernel handler would put in the ring: a struct record_header and items, `size` bytes in all,
 * valid during the call. It has the type of libbpf's ring_buffer_sample_fn; its result is ignored. */
typedef int record_receiver(void *context, void *record, size_t size);

/* Until there is a receiver, records count as lost. */
void set_record_receiver(record_receiver *receiver, void *context);

/* For runtime/lib: hands a record to the receiver, if there is one. */
bool deliver_record(void *record, size_t size);
