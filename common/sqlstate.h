#pragma once

#include <string_view>

// Every SQLSTATE that Weir reports, with PostgreSQL's meanings.
namespace weir::sqlstate {

using Code = std::string_view;

// Notices
inline constexpr Code kNotice = "00000";
inline constexpr Code kWarning = "01000";

// Statements
inline constexpr Code kNotSupported = "0A000";
inline constexpr Code kSyntaxError = "42601";
inline constexpr Code kReservedName = "42939";
inline constexpr Code kInsufficientPrivilege = "42501";
inline constexpr Code kDuplicateColumn = "42701";
inline constexpr Code kAmbiguousColumn = "42702";
inline constexpr Code kUndefinedColumn = "42703";
inline constexpr Code kUndefinedObject = "42704";
inline constexpr Code kDuplicateObject = "42710";
inline constexpr Code kDuplicateAlias = "42712";
inline constexpr Code kDuplicateFunction = "42723";
inline constexpr Code kAmbiguousFunction = "42725";
inline constexpr Code kGroupingError = "42803";
inline constexpr Code kDatatypeMismatch = "42804";
inline constexpr Code kWrongObjectType = "42809";
inline constexpr Code kCannotCoerce = "42846";
inline constexpr Code kGeneratedColumn = "428C9";
inline constexpr Code kUndefinedFunction = "42883";
inline constexpr Code kUndefinedTable = "42P01";
inline constexpr Code kUndefinedParameter = "42P02";
inline constexpr Code kDuplicateCursor = "42P03";
inline constexpr Code kDuplicatePreparedStatement = "42P05";
inline constexpr Code kDuplicateSchema = "42P06";
inline constexpr Code kDuplicateTable = "42P07";
inline constexpr Code kAmbiguousAlias = "42P09";
inline constexpr Code kInvalidColumnReference = "42P10";
inline constexpr Code kInvalidTableDefinition = "42P16";
inline constexpr Code kWindowingError = "42P20";
inline constexpr Code kDependentObjects = "2BP01";

// Values
inline constexpr Code kCardinalityViolation = "21000";
inline constexpr Code kDataException = "22000";
inline constexpr Code kStringTooLong = "22001";
inline constexpr Code kOutOfRange = "22003";
inline constexpr Code kInvalidDatetime = "22007";
inline constexpr Code kDatetimeOverflow = "22008";
inline constexpr Code kSubstringError = "22011";
inline constexpr Code kDivisionByZero = "22012";
inline constexpr Code kInvalidRegex = "2201B";
inline constexpr Code kInvalidLogarithm = "2201E";
inline constexpr Code kInvalidPower = "2201F";
inline constexpr Code kInvalidWidthBucket = "2201G";
inline constexpr Code kInvalidLimit = "2201W";
inline constexpr Code kInvalidSampleRepeat = "2202G";
inline constexpr Code kInvalidSampleArgument = "2202H";
inline constexpr Code kInvalidEncoding = "22021";
inline constexpr Code kInvalidParameter = "22023";
inline constexpr Code kInvalidEscape = "22025";
inline constexpr Code kInvalidText = "22P02";
inline constexpr Code kInvalidBinary = "22P03";
inline constexpr Code kBadCopyFormat = "22P04";
inline constexpr Code kUntranslatableCharacter = "22P05";
inline constexpr Code kNotNullViolation = "23502";
inline constexpr Code kUniqueViolation = "23505";

// Sessions and transactions
inline constexpr Code kConnectionFailure = "08006";
inline constexpr Code kProtocolViolation = "08P01";
inline constexpr Code kActiveTransaction = "25001";
inline constexpr Code kReadOnlyTransaction = "25006";
inline constexpr Code kNoActiveTransaction = "25P01";
inline constexpr Code kFailedTransaction = "25P02";
inline constexpr Code kIdleInTransactionTimeout = "25P03";
inline constexpr Code kUndefinedPreparedStatement = "26000";
inline constexpr Code kInvalidAuthorization = "28000";
inline constexpr Code kInvalidPassword = "28P01";
inline constexpr Code kUndefinedCursor = "34000";
inline constexpr Code kUndefinedSavepoint = "3B001";
inline constexpr Code kUndefinedSchema = "3F000";
inline constexpr Code kSerializationFailure = "40001";
inline constexpr Code kDeadlockDetected = "40P01";
inline constexpr Code kNotInPrerequisiteState = "55000";
inline constexpr Code kObjectInUse = "55006";
inline constexpr Code kCannotChangeSetting = "55P02";
inline constexpr Code kLockNotAvailable = "55P03";
inline constexpr Code kCanceled = "57014";
inline constexpr Code kAdminShutdown = "57P01";

// Resources
inline constexpr Code kDiskFull = "53100";
inline constexpr Code kOutOfMemory = "53200";
inline constexpr Code kTooManyConnections = "53300";
inline constexpr Code kLimitExceeded = "54000";
inline constexpr Code kTooComplex = "54001";
inline constexpr Code kTooManyColumns = "54011";
inline constexpr Code kIoError = "58030";
inline constexpr Code kUndefinedFile = "58P01";
inline constexpr Code kDuplicateFile = "58P02";
inline constexpr Code kInternalError = "XX000";
inline constexpr Code kDataCorrupted = "XX001";

}  // namespace weir::sqlstate
