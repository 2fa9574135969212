/**
 * \file
 * \ingroup static_array
 * \brief StaticArray: a fixed number of elements that is passed and copied as one value.
 */
#ifndef MXREF_STATIC_ARRAY_H
#define MXREF_STATIC_ARRAY_H

#include <mxref/status.h>

#include <stddef.h>

MXR_BEGIN_DECLS

/** \addtogroup static_array
 * @{ */

/**
 * \brief Defines `name` as the counterpart of `mxnet::common::StaticArray<T, num>`.
 *
 * Use it at file scope, followed by a semicolon. The type is a struct of exactly `num * sizeof(T)`
 * bytes with the alignment of `T`. It never touches the heap and needs no clean-up; `=` copies it.
 * Like any C variable it starts undefined unless it has an initialiser. Threads may share one on
 * the terms of a plain array.
 *
 * | It defines | Meaning |
 * |---|---|
 * | `name` | the struct; its one field, `T array_[num]`, is public and unchecked |
 * | `name_kNum` | `num`, as a constant expression |
 * | `name_fill(&array, value)` | sets every element |
 * | `name_get(&array, index, &value, error)` | reads one element |
 * | `name_set(&array, index, value, error)` | writes one element |
 *
 * The last two return the status of mxr_static_array_check_index(), and touch nothing if it fails.
 *
 * \snippet static_array.c use
 *
 * \param name The name of the new type, and the prefix of its functions.
 * \param T Any type that can be assigned: a number, a pointer, a struct, another StaticArray.
 * \param num The number of elements, at least 1.
 *
 * \meets{ARRAY-LAYOUT}
 * \meets{ARRAY-FILL}
 * \meets{ARRAY-COPY}
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses. */
#define MXR_STATIC_ARRAY(name, T, num)                                                             \
    enum {                                                                                         \
        name##_kNum = (num)                                                                        \
    };                                                                                             \
    typedef struct name {                                                                          \
        T array_[name##_kNum];                                                                     \
    } name;                                                                                        \
    MXR_INLINE void name##_fill(name *array, T value) {                                            \
        for (ptrdiff_t i = 0; i < name##_kNum; i++)                                                \
            array->array_[i] = value;                                                              \
    }                                                                                              \
    MXR_INLINE MXR_MUST_USE mxr_status name##_get(const name *array, ptrdiff_t index, T *value,    \
                                                  mxr_error *error) {                              \
        mxr_status status = mxr_static_array_check_index(index, name##_kNum, error);               \
        if (status == MXR_OK) *value = array->array_[index];                                       \
        return status;                                                                             \
    }                                                                                              \
    MXR_INLINE MXR_MUST_USE mxr_status name##_set(name *array, ptrdiff_t index, T value,           \
                                                  mxr_error *error) {                              \
        mxr_status status = mxr_static_array_check_index(index, name##_kNum, error);               \
        if (status == MXR_OK) array->array_[index] = value;                                        \
        return status;                                                                             \
    }                                                                                              \
    typedef char name##_needs_an_element[name##_kNum > 0 ? 1 : -1]
/* NOLINTEND(bugprone-macro-parentheses) */

/**
 * \brief The bounds check behind every StaticArray's `get` and `set`. Safe from any thread.
 *
 * \param index The element asked for. It is signed, as upstream's is, but never counts backwards.
 * \param num The number of elements.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The element exists.
 * \retval MXR_OUT_OF_RANGE The index is negative, or not below `num`.
 */
MXR_API MXR_MUST_USE mxr_status mxr_static_array_check_index(ptrdiff_t index, ptrdiff_t num,
                                                             mxr_error *error);

/** @} */

MXR_END_DECLS

#endif
